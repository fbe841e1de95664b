import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { projectWithTwoWorkers } from '../support/cli.js';

/** Each tool logs when it starts and ends, using a clock that all processes share. */
const CONFIG = `import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const now = () => Number(process.hrtime.bigint()) / 1e6;
const timedTool = (name, ms, fields) => defineTool({
  name, description: 'Works.', input: z.object({ n: z.number() }), effect: 'read', ...fields,
  async run() {
    const start = now();
    await sleep(ms);
    appendFileSync('calls.jsonl', JSON.stringify({ name, pid: process.pid, start, end: now() }) + '\\n');
    return 1;
  },
});
const key = ({ n }, { runId }) => runId + n;
const tools = [
  timedTool('three_at_once', 100, { concurrency: 3 }),
  timedTool('two_writes_at_once', 100, { concurrency: 2, effect: 'once', key }),
  timedTool('rate_limited', 0, { ratePerSecond: 15 }),
  timedTool('both_limits', 50, { concurrency: 2, ratePerSecond: 10.5, effect: 'transactional', key }),
];
export default defineConfig({ taskQueue, jobs: [jobWith({ tools })] });`;

const maxOverlap = (calls) =>
  Math.max(...calls.map(({ start }) => calls.filter((other) => other.start <= start && start < other.end).length));
const maxStartsPerSecond = (calls) => maxOverlap(calls.map(({ start }) => ({ start, end: start + 1000 })));

test("two workers together never exceed a tool's limits, measured at the tool", async () => {
  const code = `import asyncio
await asyncio.gather(*[tool({'n': n}) for tool in (three_at_once, two_writes_at_once, rate_limited, both_limits) for n in range(8)])`;
  const { app, client } = await projectWithTwoWorkers(CONFIG, { model: [{ code }] });
  const runs = await Promise.all([1, 2, 3, 4, 5].map(() => client.run('job')));
  for (const run of runs) expect(run).toMatchObject({ status: 'completed', recoveries: 0 });

  const lines = readFileSync(app.path('calls.jsonl'), 'utf8').trim().split('\n');
  const calls = lines.map((line) => JSON.parse(line));
  const callsTo = (tool) => calls.filter(({ name }) => name === tool);
  expect(calls).toHaveLength(5 * 4 * 8);
  expect(new Set(calls.map(({ pid }) => pid)).size).toBe(2);
  expect(maxOverlap(callsTo('three_at_once'))).toBeLessThanOrEqual(3);
  expect(maxOverlap(callsTo('two_writes_at_once'))).toBeLessThanOrEqual(2);
  expect(maxOverlap(callsTo('both_limits'))).toBeLessThanOrEqual(2);
  expect(maxStartsPerSecond(callsTo('rate_limited'))).toBeLessThanOrEqual(15);
  expect(maxStartsPerSecond(callsTo('both_limits'))).toBeLessThanOrEqual(10);
});
