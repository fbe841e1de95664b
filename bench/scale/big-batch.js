// Runs a big batch while its two workers are killed and replaced. It fails unless every item is written exactly once.
// Usage: node bench/scale/big-batch.js [--items 10000] [--concurrency 50]
import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { createClient } from '../../dist/index.js';
import { startEmulator } from '../../dist/testing/index.js';
import { spawnWorker } from '../cli.js';
import { formatNumber } from '../statistics.js';
import { startTestbed } from '../testbed.js';
import config from './big-batch.config.mjs';

const options = { items: { type: 'string', default: '10000' }, concurrency: { type: 'string', default: '50' } };
const { values } = parseArgs({ options });
const [total, concurrency] = [values.items, values.concurrency].map(Number);

/** The workers to kill after each tenth of the batch. Worker 0 is later left running, to show its memory growth. */
const KILLS_BY_TENTH = { 1: [0], 2: [1], 3: [0, 1], 5: [1], 7: [1] };

// The model calls the tool directly. For a cell, the emulator would start a Python process, which would skew the times.
const model = ({ prompt }) => [{ calls: [{ name: 'post', input: { n: Number(prompt) } }] }];
const { env, endpoints, close } = await startTestbed(() => startEmulator({ model }));
const client = await createClient(config, { endpoints });
const temporal = await client.temporal();
const db = new pg.Client(endpoints.databaseUrl);
await db.connect();
await db.query('create table postings (n integer)');

const startWorker = () => spawnWorker(env, new URL('big-batch.config.mjs', import.meta.url));
const readResidentMb = ({ pid }) => Math.round(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)]) / 1024);

/** Returns, for each type of workflow, the number of executions and the size of the longest history. */
async function measureHistories() {
  const byType = {};
  for await (const listed of temporal.workflow.list()) {
    // The list includes the length of a history only after the execution has closed.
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
  const startedAt = performance.now();
  const timeline = [];
  function onProgress({ items: { completed } }) {
    while (timeline.length < Math.floor((10 * completed) / total)) {
      const toKill = KILLS_BY_TENTH[timeline.length + 1] ?? [];
      const seconds = formatNumber((performance.now() - startedAt) / 1000);
      const [first, second] = workers.map(readResidentMb);
      timeline.push({ items: completed, seconds, 'worker 0 MB': first, 'worker 1 MB': second, killed: toKill.join() });
      console.error(JSON.stringify(timeline.at(-1)));
      for (const index of toKill) {
        workers[index].kill('SIGKILL');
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
  console.table(await measureHistories());
  console.table({
    status: batch.status,
    'items completed': `${batch.items.completed} of ${total}`,
    'items written': written.items,
    'written twice': written.writes - written.items,
  });
  for (const { id, error } of batch.failures) console.log(`${id}: ${error}`);
  process.exitCode = batch.status === 'completed' && written.items === total && written.writes === total ? 0 : 1;
} finally {
  await Promise.all([...workers.map((worker) => worker.kill('SIGKILL')), client.close(), db.end()]);
  await close();
}
