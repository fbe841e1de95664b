import { expect, test } from 'vitest';
import { batchHarness, collect, numberedItems } from '../support/batch-harness.js';
import { unique } from '../support/harness.js';

test('each item runs once, within the concurrency limit, and the results are in item order', async () => {
  const { client, done, sql } = await batchHarness();
  const handle = await client.startBatch('job', numberedItems(12), { concurrency: 3 });
  const batch = await handle.wait();

  expect(batch).toMatchObject({ status: 'completed', error: null, progress: null });
  expect(batch.items).toEqual({ total: 12, completed: 12, incomplete: 0, failed: 0, pending: 0 });
  expect(done.toSorted((a, b) => a - b)).toEqual(numberedItems(12).map(({ n }) => n));
  expect(await collect(handle.results())).toEqual(
    numberedItems(12).map(({ n }) => ({
      input: { n },
      id: `${handle.id}/${n}`,
      status: 'completed',
      output: { doubled: 2 * n },
      error: null,
    })),
  );
  const [{ peak, cost }] = await sql(
    `select sum(cost_usd) as cost, max((
       select count(*) from durable_ptc.runs other
       where other.item <= r.item and other.ended_at > (select min(created_at) from durable_ptc.calls where run_id = r.id)
     ))::int as peak from durable_ptc.runs r`,
  );
  expect(peak).toBeLessThanOrEqual(3);
  expect(batch.usage.costUsd).toBeCloseTo(cost, 6);
  expect(cost).toBeGreaterThan(0);
});

test('a failed item does not stop the others, and a retry runs only the items that did not complete', async () => {
  let broken = true;
  const attempted: number[] = [];
  const run = ({ n }) => {
    attempted.push(n);
    if (broken && n === 2) throw new Error('The ledger is down.');
  };
  const prompt = ({ n }) => {
    if (broken && n === 3) throw new Error('No such supplier.');
    return String(n);
  };
  const { client } = await batchHarness({ run, job: { prompt }, tool: { effect: 'read', attempts: 1 } });
  const { id, wait } = await client.startBatch('job', numberedItems(4), { concurrency: 2 });

  expect(await wait()).toMatchObject({
    status: 'incomplete',
    error: '2 of 4 items did not complete.',
    items: { total: 4, completed: 2, incomplete: 1, failed: 1, pending: 0 },
    failures: [
      { id: `${id}/2`, status: 'incomplete', error: expect.stringContaining('1 call failed') },
      { id: `${id}/3`, status: 'failed', error: expect.stringContaining('No such supplier.') },
    ],
  });

  expect(JSON.stringify(await client.report(id))).not.toContain('No such supplier.');

  broken = false;
  attempted.length = 0;
  await client.retry(`${id}/3`);
  expect((await client.wait(`${id}/3`)).status).toBe('completed');
  expect((await wait()).items).toMatchObject({ completed: 3, incomplete: 1 });
  await client.retry(id);
  expect(await wait()).toMatchObject({ status: 'completed', error: null, failures: [] });
  expect(attempted).toEqual([3, 2]);
  await expect(client.retry(id)).rejects.toThrow('nothing to retry');
});

test('an id belongs to one batch or one run, and a refused start stores nothing', async () => {
  const { client, done, sql } = await batchHarness();
  const [id, runId] = [unique('batch'), unique('run')];
  const start = (items, options = {}) => client.startBatch('job', items, { id, ...options });
  await Promise.all([start(numberedItems(2)), start(numberedItems(2))]);
  await client.waitForBatch(id);
  await client.run('job', { n: 9 }, { id: `${runId}/2` });

  expect((await (await start(numberedItems(2))).wait()).status).toBe('completed');
  await expect(start(numberedItems(2).reverse())).rejects.toThrow('different items');
  await expect(start(numberedItems(2), { dryRun: true })).rejects.toThrow('different mode');
  await expect(start(numberedItems(2), { asOf: new Date(0) })).rejects.toThrow('different asOf');
  await expect(client.start('job', { n: 1 }, { id })).rejects.toThrow(`A batch with the id "${id}" already exists`);
  await expect(start(numberedItems(2), { id: `${runId}/2` })).rejects.toThrow('A run with the id');
  await expect(start(numberedItems(2), { id: runId })).rejects.toThrow('one of those is taken');
  await expect(start([{ n: 1 }, { n: 'two' }], { id: runId })).rejects.toThrow(/^Item 2: .*n: /);
  await expect(start(numberedItems(2), { id: runId, concurrency: 0 })).rejects.toThrow('concurrency');
  await expect(client.status(id)).rejects.toThrow('is a batch');
  expect(await sql('select id from durable_ptc.batches')).toEqual([{ id }]);
  expect(done.toSorted()).toEqual([1, 2, 9]);

  const empty = await start([], { id: unique('empty') });
  expect(await empty.wait()).toMatchObject({ status: 'completed', items: { total: 0 } });
});

test('a dollar limit on a model with no price is refused, and its cost is unknown', async () => {
  const { client } = await batchHarness({ job: { model: 'claude-unheard-of' } });
  await expect(client.startBatch('job', numberedItems(1), { maxCostUsd: 1 })).rejects.toThrow('price');
  const batch = await (await client.startBatch('job', numberedItems(1))).wait();
  expect(batch).toMatchObject({ status: 'completed', usage: { costUsd: null } });
});
