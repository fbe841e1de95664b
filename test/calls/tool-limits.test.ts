import { setTimeout as sleep } from 'node:timers/promises';
import { defineTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';
import { createGate, LONG_POLL } from '../support/waiting.js';

test('a call that runs past its timeout keeps its concurrency slot, and waiting for a slot uses no attempt', async () => {
  const gate = createGate();
  const attempts: number[] = [];
  const unstoppable = defineTool({
    name: 'unstoppable',
    description: 'Ignores its signal.',
    input: z.object({}),
    effect: 'read',
    concurrency: 1,
    timeout: 200,
    attempts: 2,
    run: (_, { attempt }) => (attempts.push(attempt) === 1 ? gate.opened : 'done'),
  });
  const model = [{ code: 'print(await unstoppable({}))' }];
  const { client, sql } = await testHarness({ jobs: [jobWith({ tools: [unstoppable] })] }, { model });
  const run = await client.start('job');

  await expect.poll(() => sql('select failures from durable_ptc.calls'), LONG_POLL).toEqual([{ failures: 1 }]);
  // This is longer than a call waits for a slot inside one activity.
  await sleep(2000);
  expect(attempts).toEqual([1]);
  gate.open();
  expect(await run.wait()).toMatchObject({ status: 'completed', text: 'done\n' });
  expect(attempts).toEqual([1, 2]);
});
