// A batch against a rate-limited emulator, on two workers. Fails if a container is lost or a tool's limit is passed.
// Usage: node bench/scale/rate-limited-batch.js [--items 500] [--concurrency 50] [--requests-per-second 3]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { openServices } from '../../dist/embedded/services.js';
import { createClient } from '../../dist/index.js';
import { startEmulator } from '../../dist/testing/index.js';
import { figure } from '../statistics.js';
import config from './limited.config.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const number = (fallback) => ({ type: 'string', default: String(fallback) });
const options = { items: number(500), concurrency: number(50), 'requests-per-second': number(3) };
const { values } = parseArgs({ options });
const [items, concurrency, rateLimit] = Object.keys(options).map((name) => Number(values[name]));

/** One pause, and so two requests, for each item. */
const code = `import asyncio
await asyncio.gather(*[narrow({'n': n}) for n in range(3)], *[slow({'n': n}) for n in range(2)])`;

/** The most calls that overlap. */
function peak(calls) {
  const edges = calls
    .flatMap(({ start, end }) => [
      [start, 1],
      [end, -1],
    ])
    .sort(([a], [b]) => a - b);
  let [open, most] = [0, 0];
  for (const [, change] of edges) {
    open += change;
    most = Math.max(most, open);
  }
  return most;
}

async function readPauses(databaseUrl) {
  const db = new pg.Client(databaseUrl);
  await db.connect();
  const sql = `select count(*) filter (where next.body ->> 'recovery' is not null)::int as recoveries,
      extract(epoch from max(next.created_at - pause.created_at))::float8 as "longestPause"
    from durable_ptc._entries pause join durable_ptc._entries next on next.run_id = pause.run_id and next.n = pause.n + 1
    where pause.deadline is not null`;
  return (await db.query(sql).finally(() => db.end())).rows[0];
}

const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-bench-'));
const { databaseUrl, temporalAddress, release } = await openServices({ directory, notify: console.error });
const api = await startEmulator({ model: [{ code }], rateLimit });
const env = {
  PATH: process.env.PATH,
  ...api.env,
  DURABLE_PTC_DATABASE_URL: databaseUrl,
  TEMPORAL_ADDRESS: temporalAddress,
  CALL_LOG: join(directory, 'calls.jsonl'),
};
const client = await createClient(config, { endpoints: { databaseUrl, temporal: { address: temporalAddress } } });
const command = [
  path('../../dist/cli/main.js'),
  'worker',
  '--config',
  path('limited.config.mjs'),
  '--log-level',
  'error',
];
const workers = [1, 2].map(() => spawn(process.execPath, command, { env, stdio: ['ignore', 'ignore', 'inherit'] }));
const exits = workers.map((worker) => once(worker, 'exit'));

try {
  const began = performance.now();
  const batch = await client.startBatch('limited', Array(items).fill({}), { concurrency });
  const { status, items: counts } = await batch.wait();
  const seconds = (performance.now() - began) / 1000;

  const { recoveries, longestPause } = await readPauses(databaseUrl);
  const calls = readFileSync(env.CALL_LOG, 'utf8').trim().split('\n').map(JSON.parse);
  const [narrow, slow] = config.jobs[0].tools;
  const callsOf = (tool) => calls.filter(({ name }) => name === tool.name);
  const inFlight = peak(callsOf(narrow));
  const inOneSecond = peak(callsOf(slow).map(({ start }) => ({ start, end: start + 1000 })));
  const answered = (status) => api.requests.filter((request) => request.status === status).length;
  const lost = Math.max(recoveries, api.stats.cellsLost);

  console.table({
    'items completed': `${counts.completed} of ${items}`,
    seconds: figure(seconds),
    'containers lost': lost,
    'longest pause, in seconds': `${figure(longestPause)} of 240`,
    'requests served a second': `${figure(answered(200) / seconds)} of ${rateLimit}`,
    '429s': answered(429),
    'workers that ran calls': new Set(calls.map(({ pid }) => pid)).size,
    'peak calls in flight': `${inFlight} of ${narrow.concurrency}`,
    'peak calls begun in a second': `${inOneSecond} of ${slow.ratePerSecond}`,
    'calls a second, narrow and slow': [narrow, slow].map((tool) => figure(callsOf(tool).length / seconds)).join(', '),
  });
  const held =
    status === 'completed' && lost === 0 && inFlight <= narrow.concurrency && inOneSecond <= slow.ratePerSecond;
  process.exitCode = held ? 0 : 1;
} finally {
  for (const worker of workers) worker.kill('SIGTERM');
  await Promise.all([...exits, client.close(), api.close()]);
  await release();
  rmSync(directory, { recursive: true, force: true });
}
