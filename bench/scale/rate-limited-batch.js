// Runs a batch on two workers against a rate-limited emulator. It fails on a lost container or an exceeded tool limit.
// Usage: node bench/scale/rate-limited-batch.js [--items 500] [--concurrency 50] [--requests-per-second 3]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { createClient } from '../../dist/index.js';
import { startEmulator } from '../../dist/testing/index.js';
import { spawnWorker } from '../cli.js';
import { formatNumber } from '../statistics.js';
import { startTestbed } from '../testbed.js';
import config, { concurrencyLimited, rateLimited } from './rate-limited-batch.config.mjs';

const option = (defaultValue) => ({ type: 'string', default: String(defaultValue) });
const options = { items: option(500), concurrency: option(50), 'requests-per-second': option(3) };
const { values } = parseArgs({ options });
const [items, concurrency, rateLimit] = Object.keys(options).map((name) => Number(values[name]));

/** The script pauses once, so each item makes two API requests. */
const code = `import asyncio
await asyncio.gather(*[concurrency_limited({'n': n}) for n in range(3)], *[rate_limited({'n': n}) for n in range(2)])`;

/** Returns the largest number of intervals that overlap at any moment. */
function findMaxOverlap(intervals) {
  const countOpenAt = (time) => intervals.filter(({ start, end }) => start <= time && time < end).length;
  return intervals.reduce((max, { start }) => Math.max(max, countOpenAt(start)), 0);
}

async function readPauseStatistics(databaseUrl) {
  const db = new pg.Client(databaseUrl);
  await db.connect();
  const sql = `select count(*) filter (where next.body ->> 'recovery' is not null)::int as recoveries,
      extract(epoch from max(next.created_at - pause.created_at))::float8 as "longestPause"
    from durable_ptc._entries pause join durable_ptc._entries next on next.run_id = pause.run_id and next.n = pause.n + 1
    where pause.deadline is not null`;
  return (await db.query(sql).finally(() => db.end())).rows[0];
}

const startApi = () => startEmulator({ model: [{ code }], rateLimit });
const { env, endpoints, directory, api, close } = await startTestbed(startApi);
const client = await createClient(config, { endpoints });
const callLog = join(directory, 'calls.jsonl');
const configUrl = new URL('rate-limited-batch.config.mjs', import.meta.url);
const workers = Array.from({ length: 2 }, () => spawnWorker({ ...env, CALL_LOG: callLog }, configUrl));

try {
  const startedAt = performance.now();
  const batch = await client.startBatch('limited', Array(items).fill({}), { concurrency });
  const { status, items: counts } = await batch.wait();
  const seconds = (performance.now() - startedAt) / 1000;

  const { recoveries, longestPause } = await readPauseStatistics(endpoints.databaseUrl);
  const calls = readFileSync(callLog, 'utf8').trim().split('\n').map(JSON.parse);
  const callsTo = (tool) => calls.filter(({ name }) => name === tool.name);
  const peakInFlight = findMaxOverlap(callsTo(concurrencyLimited));
  const peakPerSecond = findMaxOverlap(callsTo(rateLimited).map(({ start }) => ({ start, end: start + 1000 })));
  const countResponses = (httpStatus) => api.requests.filter((request) => request.status === httpStatus).length;
  const lostContainers = Math.max(recoveries, api.stats.cellsLost);

  console.table({
    'items completed': `${counts.completed} of ${items}`,
    seconds: formatNumber(seconds),
    'containers lost': lostContainers,
    'longest pause, in seconds': `${formatNumber(longestPause)} of 240`,
    'requests served a second': `${formatNumber(countResponses(200) / seconds)} of ${rateLimit}`,
    '429s': countResponses(429),
    'workers that ran calls': new Set(calls.map(({ pid }) => pid)).size,
    'peak calls in flight': `${peakInFlight} of ${concurrencyLimited.concurrency}`,
    'peak calls started in a second': `${peakPerSecond} of ${rateLimited.ratePerSecond}`,
    'calls a second, concurrency-limited tool': formatNumber(callsTo(concurrencyLimited).length / seconds),
    'calls a second, rate-limited tool': formatNumber(callsTo(rateLimited).length / seconds),
  });
  const isWithinLimits = peakInFlight <= concurrencyLimited.concurrency && peakPerSecond <= rateLimited.ratePerSecond;
  process.exitCode = status === 'completed' && lostContainers === 0 && isWithinLimits ? 0 : 1;
} finally {
  await Promise.all([...workers.map((worker) => worker.kill('SIGTERM')), client.close()]);
  await close();
}
