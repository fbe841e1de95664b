// Opens a journal that release 0.1.0 wrote. upgrade/record.js says what its runs did.

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as library from 'durable-ptc';
import pg from 'pg';
import { expect, test } from 'vitest';
import { freshEndpoints, testHarness } from '../support/harness.js';
import { AWKWARD_KEYS, createConfig, model, refund } from './upgrade/jobs.js';

const recorded = JSON.parse(gunzipSync(readFileSync('test/journal/upgrade/format-1.json.gz')).toString());

async function withConnection({ databaseUrl }, work) {
  const types = { getTypeParser: () => String };
  const connection = new pg.Client({ connectionString: databaseUrl, options: '-c timezone=UTC', types });
  await connection.connect();
  return work(connection).finally(() => connection.end());
}

/** Creates a database that is as the old release left it. */
async function restoreJournal() {
  const { endpoints } = await freshEndpoints();
  await withConnection(endpoints, async (connection) => {
    await connection.query(`create schema durable_ptc;
      create table durable_ptc._migrations (version integer primary key, applied_at timestamptz not null default now());
      insert into durable_ptc._migrations values (1);
      ${readFileSync('src/journal/migrations/001.sql', 'utf8')}`);
    for (const [table, rows] of Object.entries(recorded.tables)) {
      for (const { asleep: _generated, ...row } of rows) {
        const parameters = Object.keys(row).map((_, index) => `$${index + 1}`);
        const text = `insert into durable_ptc.${table} (${Object.keys(row)}) values (${parameters})`;
        await connection.query(text, Object.values(row));
      }
    }
  });
  return endpoints;
}

async function upgrade(toolChanges = {}, restored?) {
  const paid = [];
  const endpoints = restored ?? (await restoreJournal());
  const { client } = await testHarness(createConfig(library, paid, toolChanges), { endpoints, model });
  const run = (...lines) => client.run('hosted', [lines.join('\n')], { until: 'waiting' });
  return { client, endpoints, paid, run };
}

const repeatOf = (call) => ({ status: 'waiting', waiting: [{ reason: 'possible_repeat', earlier: { call } }] });

test('after an upgrade, every status and public view shows what it showed before', async () => {
  const { client, endpoints } = await upgrade();

  for (const [id, { progress, ...status }] of Object.entries(recorded.statuses)) {
    expect(await client.find(id), id).toMatchObject(status);
  }
  await withConnection(endpoints, async (connection) => {
    for (const [view, rows] of Object.entries(recorded.views)) {
      const now = (await connection.query(`select ${Object.keys(rows[0])} from durable_ptc.${view}`)).rows;
      const sorted = (list) => list.map((row) => JSON.stringify(row)).sort();
      expect(sorted(now), view).toEqual(sorted(rows));
    }
  });
  await expect(client.status('old-purged')).rejects.toThrow('was purged');
  for (const id of ['old-paid', 'old-corrected', 'old-source', 'old-pinned']) {
    expect(await client.verify(id), id).toMatchObject({ verified: true });
  }
  for (const id of Object.keys(recorded.statuses)) expect(await client.reportPage(id)).toContain(id);
});

test('runs that were waiting before an upgrade can be decided, and finish without repeating a write', async () => {
  const { client, paid } = await upgrade();

  for (const id of ['old-approval', 'old-local-approval']) await client.approve(id);
  await client.reject('old-batch/2');
  await client.resolve('old-in-doubt', { done: 'found at the bank' });

  const ended = await Promise.all([
    ...['old-approval', 'old-local-approval', 'old-in-doubt'].map((id) => client.wait(id)),
    client.waitForBatch('old-batch'),
  ]);
  expect(ended.map(({ status, error }) => error ?? status)).toEqual(Array(4).fill('completed'));
  expect(ended[2].text).toContain('found at the bank');
  expect(paid.sort()).toEqual(['INV-10', 'INV-8']);
});

test('effects from before an upgrade are reused, and their other spellings wait for a person', async () => {
  const { run, paid } = await upgrade();

  const again = await run(...['INV-1', 'INV-12', 'INV-13', ...AWKWARD_KEYS].map((key) => refund(key)));
  expect(again).toMatchObject({ status: 'completed', effects: { done: 0, reused: 6 } });
  expect((await run(refund('INV-12', 11))).text).toContain('different input');
  expect((await run(refund('INV-11'))).waiting).toMatchObject([{ reason: 'approval', rejections: [{ by: 'Ada' }] }]);
  expect((await run(refund('cut-off'))).waiting).toMatchObject([{ reason: 'in_doubt' }]);

  expect(await run(refund('inv 002'))).toMatchObject(repeatOf('old-paid#2'));
  expect(await run(refund('Cut off'))).toMatchObject(repeatOf('old-in-doubt#1'));
  for (const [index, key] of AWKWARD_KEYS.entries()) {
    expect(await run(refund(`${key} `))).toMatchObject(repeatOf(`old-paid#${index + 3}`));
  }
  expect(paid).toEqual([]);
});

test.each([
  ['a renamed tool', { name: 'pay_back' }],
  ['a changed key', { key: ({ invoice }) => `refund/${invoice}` }],
  ['a new scope', { scope: 'uk' }],
])('%s does not repeat an effect from before an upgrade, even a purged one', async (_change, toolChanges) => {
  const { run, paid } = await upgrade(toolChanges);

  expect(await run(refund('INV-2', 10, toolChanges.name))).toMatchObject(repeatOf('old-paid#2'));
  // The purged effect has only a digest of its tool's name and input, so a new name needs `formerNames`.
  if (!toolChanges.name) expect(await run(refund('INV-12'))).toMatchObject(repeatOf('old-purged#1'));
  expect(paid).toEqual([]);
});

test('a tool reuses the effects of its former name from before an upgrade', async () => {
  const { run } = await upgrade({ name: 'pay_back', formerNames: ['refund'] });

  const again = await run(refund('INV-2', 10, 'pay_back'), refund('INV-12', 10, 'pay_back'));
  expect(again).toMatchObject({ status: 'completed', effects: { done: 0, reused: 2 } });
});

test('a purge between the upgrade and the first worker leaves the ledger able to recognise other spellings', async () => {
  const endpoints = await restoreJournal();
  const client = await library.createClient(createConfig(library, []), { endpoints });
  await client.purge('old-paid').finally(() => client.close());

  const { run } = await upgrade({}, endpoints);
  expect(await run(refund('inv 002'))).toMatchObject(repeatOf('old-paid#2'));
});
