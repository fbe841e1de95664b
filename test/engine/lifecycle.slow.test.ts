import { expect, test } from 'vitest';
import { jobWith, testHarness } from '../support/harness.js';
import { temporalClient } from '../support/temporal.js';
import { LONG_POLL } from '../support/waiting.js';

// The request is a local activity, so the cancellation arrives with the next workflow task, about eight seconds later.
test('cancelling the workflow in Temporal cancels the run, even during a request to the API', async () => {
  const { client, api } = await testHarness({ jobs: [jobWith({})] }, { model: [] });
  const hang = api.inject({ type: 'hang' });
  const { id, wait } = await client.start('job');
  await expect.poll(() => hang.hits, LONG_POLL).toBe(1);

  await (await temporalClient()).workflow.getHandle(id).cancel();

  expect(await wait()).toMatchObject({ status: 'cancelled' });
});
