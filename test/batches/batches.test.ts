import { expect, test } from 'vitest';
import { all, batchStage, numbered } from './batch-stage.js';

test('each item runs once, never more at once than the concurrency, and results keep their order', async () => {
  const { client, done, sql } = await batchStage();
  const handle = await client.startBatch('job', numbered(12), { concurrency: 3 });
  const batch = await handle.wait();

  expect(batch).toMatchObject({ status: 'completed', error: null, progress: null });
  expect(batch.items).toEqual({ total: 12, completed: 12, incomplete: 0, failed: 0, pending: 0 });
  expect(done.toSorted((a, b) => a - b)).toEqual(numbered(12).map(({ n }) => n));
  expect(await all(handle.results())).toEqual(
    numbered(12).map(({ n }) => ({
      input: { n },
      id: `${handle.id}/${n}`,
      status: 'completed',
      output: { doubled: 2 * n },
      error: null,
    })),
  );
  const [{ most, cost }] = await sql(
    `select sum(cost_usd) as cost, max((
       select count(*) from durable_ptc.runs other
       where other.item <= r.item and other.ended_at > (select min(created_at) from durable_ptc.calls where run_id = r.id)
     ))::int as most from durable_ptc.runs r`,
  );
  expect(most).toBeLessThanOrEqual(3);
  expect(batch.usage.costUsd).toBeCloseTo(cost, 6);
  expect(cost).toBeGreaterThan(0);
});
