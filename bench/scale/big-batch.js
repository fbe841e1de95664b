// A big batch on two workers that are killed on the way. Fails unless it completes with each item written once.
// Usage: node bench/scale/big-batch.js [--items 10000] [--concurrency 50]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { openServices } from '../../dist/embedded/services.js';
import { createClient } from '../../dist/index.js';
import { startEmulator } from '../../dist/testing/index.js';
import { figure } from '../statistics.js';
import config from './big-batch.config.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const options = { items: { type: 'string', default: '10000' }, concurrency: { type: 'string', default: '50' } };
const { values } = parseArgs({ options });
const [total, concurrency] = [values.items, values.concurrency].map(Number);

/** The workers to kill at each tenth of the batch. The first is spared after the third, to watch its memory. */
const KILLS = { 1: [0], 2: [1], 3: [0, 1], 5: [1], 7: [1] };

const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-bench-'));
const { databaseUrl, temporalAddress, release } = await openServices({ directory, notify: console.error });
// Direct calls, since the emulator would start a Python for each cell, and that is not what this measures.
const model = ({ prompt }) => [{ calls: [{ name: 'post', input: { n: Number(prompt) } }] }];
const api = await startEmulator({ model });
const client = await createClient(config, { endpoints: { databaseUrl, temporal: { address: temporalAddress } } });
const temporal = await client.temporal();
const db = new pg.Client(databaseUrl);
await db.connect();
await db.query('create table postings (n integer)');

function startWorker() {
  const env = { ...api.env, DURABLE_PTC_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
  const args = [path('../../dist/cli/main.js'), 'worker', '--config', path('big-batch.config.mjs')];
  const child = spawn(process.execPath, [...args, '--log-level', 'error'], { env, stdio: ['ignore', 'ignore', 2] });
  const exited = once(child, 'exit');
  return {
    kill: () => child.kill('SIGKILL') && exited,
    residentMb: () => Math.round(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)]) / 1024),
  };
}

/** The longest history of each type of workflow, and how many executions it had. */
async function histories() {
  const byType = {};
  for await (const listed of temporal.workflow.list()) {
    // The list has the length of a history only once it has closed.
    const handle = temporal.workflow.getHandle(listed.workflowId, listed.runId);
    const { type, historyLength, historySize } = listed.historyLength ? listed : await handle.describe();
    const { executions = 0, events = 0, kB = 0 } = byType[type] ?? {};
    const size = Math.round((historySize ?? 0) / 1000);
    byType[type] = { executions: executions + 1, events: Math.max(events, historyLength), kB: Math.max(kB, size) };
  }
  return byType;
}

const workers = [startWorker(), startWorker()];
try {
  const began = performance.now();
  const seconds = () => figure((performance.now() - began) / 1000);
  const timeline = [];
  function onProgress({ items }) {
    while (timeline.length < Math.floor((10 * items.completed) / total)) {
      const killed = KILLS[timeline.length + 1] ?? [];
      const [first, second] = workers.map((worker) => worker.residentMb());
      timeline.push({ items: items.completed, s: seconds(), 'MB, 0': first, 'MB, 1': second, killed: killed.join() });
      console.error(JSON.stringify(timeline.at(-1)));
      for (const index of killed) {
        workers[index].kill();
        workers[index] = startWorker();
      }
    }
  }

  const items = Array.from({ length: total }, (_, n) => ({ n }));
  const batch = await (await client.startBatch('post', items, { concurrency })).wait({ onProgress });
  onProgress(batch);
  const { rows } = await db.query('select count(*)::int as writes, count(distinct n)::int as items from postings');
  const [written] = rows;

  console.table(timeline);
  console.table(await histories());
  console.table({
    status: batch.status,
    'items completed': `${batch.items.completed} of ${total}`,
    'items written': written.items,
    'written twice': written.writes - written.items,
  });
  for (const { id, error } of batch.failures) console.log(`${id}: ${error}`);
  process.exitCode = batch.status === 'completed' && written.items === total && written.writes === total ? 0 : 1;
} finally {
  await Promise.all([...workers.map((worker) => worker.kill()), client.close(), api.close(), db.end()]);
  await release();
  rmSync(directory, { recursive: true, force: true });
}
