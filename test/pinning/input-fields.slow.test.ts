import { defineTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { findChangedFields } from '../../src/pinning/input-fields.js';
import { formatHeader } from '../../src/pinning/script-header.js';
import { jobWith, unique } from '../support/harness.js';
import { sharedHarness } from '../support/shared-harness.js';
import { cellTurns, saveScript } from './scripts.js';

const MARCH = { shop: 'Leeds', month: '2026-03' };
const APRIL = { shop: 'Leeds', month: '2026-04' };

const posted: { runId: string; text: string }[] = [];
const postsOf = ({ id }) => posted.filter(({ runId }) => runId === id).map(({ text }) => text);
const post = defineTool({
  name: 'post',
  description: 'Posts a report.',
  input: z.object({ text: z.string() }),
  effect: 'once',
  key: ({ text }, { runId }) => `${runId}/${text}`,
  approval: ({ text }) => text.startsWith('ask'),
  run: ({ text }, { runId }) => posted.push({ runId, text }),
});
const look = defineTool({ name: 'look', description: 'Reads.', input: z.object({}), effect: 'read', run: () => 1 });
const reportJob = (fields) =>
  jobWith({
    input: z.looseObject({}),
    tools: [post, look],
    output: z.object({ report: z.string() }),
    execution: 'local',
    ...fields,
  });

const SUBMIT_MARCH = "await submit_result({'report': job_input['shop'] + ' in March'})";
const SUBMIT_MONTH = "await submit_result({'report': job_input['shop'] + ' in ' + job_input['month']})";
const POST = "await post({'text': job_input['shop']})";

const withHeader = (code, job = 'job') =>
  `${formatHeader({ job, run: 'march', as_of: '2020-01-01T00:00:00.000Z', input: MARCH, tools: {} })}\n${code}\n`;

const harness = sharedHarness({
  jobs: [
    reportJob({}),
    reportJob({ name: 'fallback', onPinnedFailure: 'claude' }),
    reportJob({
      name: 'nightly',
      schedule: { cron: '0 2 * * *', input: APRIL, pinned: `${import.meta.dirname}/march.py` },
    }),
  ],
});

async function runPinned(script, input, { job = 'job', ...options } = {}) {
  const { id } = await harness.client.start(job, input, { id: unique(), pinned: saveScript(script), ...options });
  return harness.waitUntilIdle(id);
}

test.for([
  [{ a: 1, b: [1] }, { b: [1], a: 1 }, []],
  [{ a: 1, b: 1, c: null }, { a: 2, d: null, b: 1 }, ['a', 'd', 'c']],
  [{ a: { b: 1, c: [{ d: 1 }] } }, { a: { b: 1, c: [{ d: 2 }] } }, ['a.c']],
  [{ a: { b: 1 }, c: { d: 1 } }, { a: {} }, ['a.b', 'c']],
  [undefined, { a: { b: 1, c: {} }, constructor: 1 }, ['a.b', 'a.c', 'constructor']],
  ['March', 'April', []],
])('from %j to %j, the changed fields are %j', ([original, current, expected]) => {
  expect(findChangedFields(original, current).map((path) => path.join('.'))).toEqual(expected);
});

test("a script that ignores the month does not give March's answer for April", async () => {
  harness.withModel(cellTurns(`# job_input['month']\nprint('month')\n${SUBMIT_MARCH}`));
  const { script, warnings } = await harness.client.pin((await harness.client.run('job', MARCH)).id);
  expect(warnings).toEqual([expect.stringContaining('without having read job_input["month"], so')]);

  const april = await runPinned(script, APRIL);
  expect(april).toMatchObject({ status: 'failed', output: null, text: '' });
  expect(april.error).toMatch(/^The pinned script broke: It never read job_input\["month"], .* Edit it/);
  expect(await runPinned(script, MARCH)).toMatchObject({ status: 'completed' });
  expect(await runPinned(script, { ...MARCH, shop: 'York' })).toMatchObject({ output: { report: 'York in March' } });
});

test('pin warns of a field that is read after the first write, and not of one that is read without its name', async () => {
  const warningsFor = async (code) => {
    harness.withModel(cellTurns(code));
    return (await harness.client.pin((await harness.client.run('job', MARCH)).id)).warnings;
  };
  expect(await warningsFor(`done = ${POST}\n${SUBMIT_MONTH}`)).toEqual([expect.stringContaining('["month"]')]);
  expect(await warningsFor("await submit_result({'report': ' '.join(job_input.values())})")).toEqual([]);
});

test.for([
  ['a changed field', withHeader(`${POST}\n${SUBMIT_MONTH}`), APRIL, 'month', {}],
  ['a changed field in a dry run', withHeader(`${POST}\n${SUBMIT_MONTH}`), APRIL, 'month', { dryRun: true }],
  ['an added field', withHeader(`'till' in job_input\n${POST}`), { ...MARCH, till: 2 }, 'till', {}],
  ['a removed field', withHeader(`print(job_input)\n${POST}`), { shop: 'Leeds' }, 'month', {}],
  ['any field of a script with no header', `${POST}\n${SUBMIT_MONTH}`, MARCH, 'month', {}],
] as const)('no write goes out before %s is read', async ([, script, input, field, options]) => {
  const run = await runPinned(script, input, options);
  expect(run).toMatchObject({ status: 'failed', calls: { total: 0 } });
  expect(run.error).toContain(`It tried to call post before reading job_input["${field}"], so`);
  expect(postsOf(run)).toEqual([]);
});

test("Claude takes over from a refused script, whose answer does not become the run's output", async () => {
  const script = withHeader(SUBMIT_MARCH, 'fallback');
  const prompts = [];
  harness.withModel(({ prompt }) => {
    prompts.push(prompt);
    return cellTurns(SUBMIT_MONTH);
  });
  const run = await runPinned(script, APRIL, { job: 'fallback' });
  expect(run).toMatchObject({ status: 'completed', output: { report: 'Leeds in 2026-04' } });
  expect(prompts[0]).toContain('It never read job_input');

  harness.withModel(cellTurns("print('Done.')"));
  expect(await runPinned(script, APRIL, { job: 'fallback' })).toMatchObject({ status: 'failed', output: null });
});

test('a process that is rebuilt remembers what was read, and what was not', async () => {
  const reads = await runPinned(withHeader(`job_input['month']\nawait post({'text': 'ask'})\n${SUBMIT_MARCH}`), APRIL);
  await harness.client.approve(reads.id);
  expect(await harness.client.wait(reads.id)).toMatchObject({ status: 'completed', recoveries: 0 });
  expect(await harness.client.verify(reads.id)).toMatchObject({ verified: true });

  const script = withHeader(`await look()\nimport time\ntime.sleep(1)\nawait look()\n${POST}`);
  const { id } = await harness.client.start('job', APRIL, { pinned: saveScript(script) });
  await expect.poll(async () => (await harness.client.status(id)).calls.total, { timeout: 20_000 }).toBeGreaterThan(0);
  await harness.restartWorker();
  expect(await harness.client.wait(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('"month"') });
  expect(postsOf({ id })).toEqual([]);
});

test('each item of a batch, and each firing of a schedule, is checked', async () => {
  const pinned = saveScript(withHeader(SUBMIT_MARCH));
  const batch = await harness.client.startBatch('job', [MARCH, APRIL, { ...MARCH, shop: 'York' }], { pinned });
  await batch.wait();
  const statuses = [];
  for await (const { status } of batch.results()) statuses.push(status);
  expect(statuses).toEqual(['completed', 'failed', 'completed']);

  const period = { from: '2026-05-02T00:00:00Z', to: '2026-05-02T12:00:00Z' };
  const [id] = await harness.client.schedules.backfill('nightly', period);
  expect(await harness.client.wait(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('"month"') });
});

test('a run that an earlier release began goes on', async () => {
  const { id } = await runPinned(withHeader(`await post({'text': 'ask'})\n${SUBMIT_MARCH}`), MARCH);
  await harness.sql(
    `with run as (update durable_ptc._runs set input = $2 where id = $1)
     update durable_ptc._entries set body = (body::jsonb - 'driverVersion')::json where run_id = $1`,
    [id, JSON.stringify(APRIL)],
  );
  await harness.client.approve(id);
  expect(await harness.client.wait(id)).toMatchObject({ status: 'completed', recoveries: 0 });
  expect(postsOf({ id })).toEqual(['ask']);
});
