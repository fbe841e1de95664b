import { expect, test } from 'vitest';
import { testHarness } from '../support/harness.js';
import { createRefundJob, model, refund } from '../support/refund-job.js';

test("a dry-run batch lists its skipped writes in item order, and each item's run lists only its own", async () => {
  const { job, paid } = createRefundJob();
  const { client } = await testHarness({ jobs: [job] }, { model });
  const items = [{ code: `${refund('a')}\n${refund('b')}` }, { code: refund('c') }];

  const { id, skippedWrites } = await (await client.startBatch('job', items, { dryRun: true })).wait();

  expect(skippedWrites).toMatchObject([
    { call: `${id}/1#1`, tool: 'refund', input: { invoice: 'a' } },
    { call: `${id}/1#2`, tool: 'refund', input: { invoice: 'b' } },
    { call: `${id}/2#1`, tool: 'refund', input: { invoice: 'c' } },
  ]);
  expect((await client.status(`${id}/2`)).skippedWrites).toEqual(skippedWrites.slice(2));
  expect(paid).toEqual([]);
});
