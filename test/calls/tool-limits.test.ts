import { readFileSync } from 'node:fs';
import { defineTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { LONG_POLL } from '../support/cli.js';
import { fleet } from '../support/fleet.js';
import { jobWith, testHarness } from '../support/harness.js';

/** Each tool notes its own starts and ends, on a clock that all processes share. */
const CONFIG = `import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const now = () => Number(process.hrtime.bigint()) / 1e6;
const timed = (name, ms, fields) => defineTool({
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
  timed('narrow', 100, { concurrency: 3 }),
  timed('narrow_write', 100, { concurrency: 2, effect: 'once', key }),
  timed('slow', 0, { ratePerSecond: 15 }),
  timed('both', 50, { concurrency: 2, ratePerSecond: 10.5, effect: 'transactional', key }),
];
export default defineConfig({ taskQueue, jobs: [jobWith({ tools })] });`;

const peak = (calls) =>
  Math.max(...calls.map(({ start }) => calls.filter((other) => other.start <= start && start < other.end).length));
const busiestSecond = (calls) => peak(calls.map(({ start }) => ({ start, end: start + 1000 })));

test("two workers together never exceed a tool's limits, measured at the tool", async () => {
  const code = `import asyncio
await asyncio.gather(*[tool({'n': n}) for tool in (narrow, narrow_write, slow, both) for n in range(8)])`;
  const { app, client } = await fleet(CONFIG, { model: [{ code }] });
  const runs = await Promise.all([1, 2, 3, 4, 5].map(() => client.run('job')));
  for (const run of runs) expect(run).toMatchObject({ status: 'completed', recoveries: 0 });

  const lines = readFileSync(app.path('calls.jsonl'), 'utf8').trim().split('\n');
  const calls = lines.map((line) => JSON.parse(line));
  const of = (tool) => calls.filter(({ name }) => name === tool);
  expect(calls).toHaveLength(5 * 4 * 8);
  expect(new Set(calls.map(({ pid }) => pid)).size).toBe(2);
  expect(peak(of('narrow'))).toBeLessThanOrEqual(3);
  expect(peak(of('narrow_write'))).toBeLessThanOrEqual(2);
  expect(peak(of('both'))).toBeLessThanOrEqual(2);
  expect(busiestSecond(of('slow'))).toBeLessThanOrEqual(15);
  expect(busiestSecond(of('both'))).toBeLessThanOrEqual(10);
});

test('a call keeps its place while it runs on past its timeout, and waiting for a place is no attempt', async () => {
  let letGo;
  const gate = new Promise((resolve) => {
    letGo = resolve;
  });
  const attempts: number[] = [];
  const stubborn = defineTool({
    name: 'stubborn',
    description: 'Ignores its signal.',
    input: z.object({}),
    effect: 'read',
    concurrency: 1,
    timeout: 200,
    attempts: 2,
    run: (_, { attempt }) => (attempts.push(attempt) === 1 ? gate : 'done'),
  });
  const model = [{ code: 'print(await stubborn({}))' }];
  const { client, sql } = await testHarness({ jobs: [jobWith({ tools: [stubborn] })] }, { model });
  const run = await client.start('job');

  await expect.poll(() => sql('select failures from durable_ptc.calls'), LONG_POLL).toEqual([{ failures: 1 }]);
  await new Promise((resolve) => setTimeout(resolve, 2000));
  expect(attempts).toEqual([1]);
  letGo();
  expect(await run.wait()).toMatchObject({ status: 'completed', text: 'done\n' });
  expect(attempts).toEqual([1, 2]);
});
