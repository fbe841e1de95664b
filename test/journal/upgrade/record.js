// Runs a release, and records its journal and what it showed. Every later release must open that journal.
// Usage: node test/journal/upgrade/record.js FOLDER_OF_THE_BUILT_RELEASE test/journal/upgrade/format-1.json.gz
// format-1.json.gz was recorded with 0.1.0, at commit 517e2fc.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import pg from 'pg';
import { AWKWARD_KEYS, createConfig, model, refund } from './jobs.js';

/** A table comes after those that it refers to. */
const TABLES = ['_batches', '_runs', '_entries', '_calls', '_files', '_purged', '_effects', '_decisions'];
const VIEWS = ['runs', 'batches', 'calls', 'effects', 'decisions'];

const [release, output] = process.argv.slice(2);
const library = await import(resolve(release, 'dist/index.js'));
const { startHarness } = await import(resolve(release, 'dist/testing/index.js'));
const { client, endpoints, close } = await startHarness(createConfig(library, []), { model });
const database = new pg.Client(endpoints.databaseUrl);
const folder = mkdtempSync(join(tmpdir(), 'durable-ptc-'));

const run = (id, cells, job = 'hosted', options = {}) => client.run(job, cells, { id, until: 'waiting', ...options });

async function makeRuns() {
  await run('old-paid', [[refund('INV-1'), refund('INV-2'), ...AWKWARD_KEYS.map((key) => refund(key))].join('\n')]);
  await run('old-corrected', [refund('INV-3', 'ten'), refund('INV-4')]);
  await run('old-declined', [refund('no-funds')]);
  await run('old-incomplete', [refund('INV-5'), refund('INV-6', 'ten')]);
  await run('old-approval', [`${refund('INV-7')}\n${refund('INV-8', 5000)}`]);
  await run('old-local-approval', [`${refund('INV-9')}\n${refund('INV-10', 5000)}`], 'local');
  await run('old-in-doubt', [refund('cut-off')]);

  await run('old-rejected', [refund('INV-11', 5000)]);
  await client.reject('old-rejected', { by: 'Ada', reason: 'Too much.' });
  await client.wait('old-rejected');

  await run('old-purged', [refund('INV-12')]);
  await client.purge('old-purged');

  const items = [[refund('INV-13')], [refund('INV-14', 5000)]];
  await (await client.startBatch('hosted', items, { id: 'old-batch' })).wait({ until: 'waiting' });

  await run('old-source', [refund('INV-15')], 'local');
  const pinned = join(folder, 'pinned.py');
  writeFileSync(pinned, (await client.pin('old-source')).script);
  await run('old-pinned', [refund('INV-15')], 'local', { pinned });
}

/** Returns each value as PostgreSQL's own text, which loses nothing. */
async function readAsText(relation) {
  const types = { getTypeParser: () => String };
  return (await database.query({ text: `select * from durable_ptc.${relation}`, types })).rows;
}

async function readAll(keys, read) {
  const results = {};
  for (const key of keys) results[key] = await read(key);
  return results;
}

try {
  await makeRuns();
  await database.connect();
  await database.query(`set time zone 'UTC'`);
  const [tables, views] = [await readAll(TABLES, readAsText), await readAll(VIEWS, readAsText)];
  const ids = [...views.runs, ...views.batches].map(({ id }) => id);
  const statuses = await readAll(ids, (id) => client.find(id));
  writeFileSync(output, gzipSync(JSON.stringify({ tables, views, statuses })));
} finally {
  await database.end();
  await close();
  rmSync(folder, { recursive: true });
}
