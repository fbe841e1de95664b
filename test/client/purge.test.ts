import { expect, test } from 'vitest';
import { testHarness, unique } from '../support/harness.js';
import { createRefundJob, model, refund } from '../support/refund-job.js';
import { LONG_POLL } from '../support/waiting.js';

async function setUp() {
  const { job, paid } = createRefundJob();
  const harness = await testHarness(
    { jobs: [job] },
    { model: (conversation) => [{ ...model(conversation)[0], files: { 'a.txt': 'x' } }] },
  );
  const run = (code, options = {}) => harness.client.run('job', { code }, options);
  /** Returns every row of every journal table as text. */
  const dump = async () => {
    const tables = await harness.sql(`select tablename from pg_tables where schemaname = 'durable_ptc'`);
    const selects = tables.map(
      ({ tablename }) => `select '${tablename}' || t::text as row from durable_ptc.${tablename} t`,
    );
    return (await harness.sql(selects.join(' union all '))).map(({ row }) => row).join('\n');
  };
  return { ...harness, paid, run, dump };
}

test("a purge deletes all of a run's data, and its writes are still not repeated", async () => {
  const { client, run, paid, dump } = await setUp();
  const code = refund('private-1', 5000);
  const { id } = await run(code, { until: 'waiting' });
  await client.approve(id, { by: 'private person', reason: 'private reason' });
  await client.wait(id);
  expect(await dump()).toContain('private');

  expect(await client.purge(id)).toEqual({ dryRun: false, purged: [id], runs: 1, kept: [] });
  expect(await dump()).not.toMatch(/private|_files|_entries|_calls|_decisions/);
  expect(await client.purge(id)).toMatchObject({ purged: [], runs: 0 });
  await expect(client.status(id)).rejects.toThrow('was purged');
  await expect(client.report(id)).rejects.toThrow('was purged');

  const again = await run(code);
  expect(again).toMatchObject({ status: 'completed', effects: { done: 0, reused: 1 } });
  expect(JSON.parse(again.text)).toMatchObject({ already_done: true });
  expect((await run(refund('private-1', 7))).text).toContain('different input');
  expect(paid).toEqual(['private-1']);

  const usageError = { name: 'UsageError', message: expect.stringContaining('has been purged. Use another id') };
  await expect(run('print(1)', { id })).rejects.toMatchObject(usageError);
  await expect(client.startBatch('job', [{ code }], { id })).rejects.toMatchObject(usageError);
});

test('a run that is unfinished or has a write in doubt is not purged, and a rejection survives a purge', async () => {
  const { client, run, paid } = await setUp();
  const inDoubt = await run(refund('cut-off'), { until: 'waiting' });
  await expect(client.purge(inDoubt.id)).rejects.toThrow('has not ended');
  await client.cancel(inDoubt.id);
  await client.wait(inDoubt.id);
  await expect(client.purge(inDoubt.id)).rejects.toThrow('write in doubt');
  await expect
    .poll(() => client.purge({ olderThan: 1 }), LONG_POLL)
    .toMatchObject({ runs: 0, kept: [{ id: inDoubt.id }] });

  await client.resolve(inDoubt.id, { done: { receipt: 'found' } });
  expect((await client.purge(inDoubt.id)).runs).toBe(1);
  expect((await run(refund('cut-off'))).effects).toEqual({ done: 0, reused: 1 });

  const rejected = await run(refund('b', 5000), { until: 'waiting' });
  await client.reject(rejected.id);
  await client.wait(rejected.id);
  await client.purge(rejected.id);
  expect((await run(refund('b', 5), { until: 'waiting' })).waiting).toMatchObject([{ reason: 'approval' }]);
  expect(paid).toEqual(['cut-off']);
});

test('a purge by age deletes what ended long enough ago, and never only part of a batch', async () => {
  const { client, run, sql } = await setUp();
  const batch = await client.startBatch('job', [{ code: 'print(1)' }, { code: 'print(2)' }], { id: unique('batch') });
  const [old, recent] = await Promise.all([run('print(1)'), run('print(2)'), batch.wait()]);
  const backdate = (...ids) =>
    sql(`update durable_ptc._runs set ended_at = now() - interval '31 days' where id = any($1)`, [ids]);
  await backdate(old.id, `${batch.id}/1`);

  await expect(client.purge(`${batch.id}/1`)).rejects.toThrow('Purge the batch');
  await expect(client.purge('nothing')).rejects.toThrow('There is no run');
  for (const olderThan of ['30', '6m']) await expect(client.purge({ olderThan })).rejects.toThrow('Give its unit');
  expect(await client.purge({ olderThan: '30d' }, { dryRun: true })).toMatchObject({ purged: [old.id], runs: 1 });

  await backdate(`${batch.id}/2`);
  expect(await client.purge({ olderThan: '30d' })).toMatchObject({ purged: [batch.id, old.id], runs: 3 });
  expect(await sql('select id from durable_ptc.runs union select id from durable_ptc.batches')).toEqual([
    { id: recent.id },
  ]);
});
