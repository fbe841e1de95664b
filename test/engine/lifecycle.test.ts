import { once } from 'node:events';
import { activityInfo } from '@temporalio/activity';
import { ToolError, UsageError } from 'durable-ptc';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { jobWith, startHarnessWithoutWorker, testHarness, unique } from '../support/harness.js';
import { sharedHarness } from '../support/shared-harness.js';
import { temporalClient } from '../support/temporal.js';
import { gather, toolWith } from '../support/tools.js';
import { createGate, LONG_POLL } from '../support/waiting.js';

/** The `abortable` jobs' tool adds the signal of each call here, and then waits for it to abort. */
const signals: AbortSignal[] = [];
const waitForAbort = (_, { signal }) => signals.push(signal) && once(signal, 'abort');
const TIMEOUTS = ['30s', '3m'];

const harness = sharedHarness({
  jobs: [
    jobWith({}),
    jobWith({ name: 'other' }),
    ...TIMEOUTS.map((timeout) =>
      jobWith({ name: `abortable-${timeout}`, tools: [toolWith({ run: waitForAbort, timeout })] }),
    ),
  ],
});

async function testHarnessWithoutWorker(jobs, model) {
  const started = await startHarnessWithoutWorker({ jobs }, { model });
  onTestFinished(started.close);
  return started;
}

test('starting is idempotent by id, and reusing an id with other arguments is an error', async () => {
  const { client, newRequests } = harness.withModel([]);
  const id = unique();

  const runs = await Promise.all([1, 2, 3].map(() => client.run('job', { a: 1, b: 2 }, { id })));
  runs.push(await client.run('job', { b: 2, a: 1 }, { id }));

  expect(runs).toEqual(Array(4).fill(runs[0]));
  expect(runs[0]).toMatchObject({ id, status: 'completed' });
  expect(newRequests()).toHaveLength(1);
  await expect(client.start('other', { a: 1, b: 2 }, { id })).rejects.toThrow(/different job \("job"\)/);
  await expect(client.start('job', { a: 2 }, { id })).rejects.toThrow(/different input. Use another id/);
  await expect(client.start('job', { a: 1, b: 2 }, { id, dryRun: true })).rejects.toThrow(/different mode/);
  await expect(client.start('job', { a: 1, b: 2 }, { id, asOf: new Date(0) })).rejects.toThrow(/different asOf/);
});

test('a start that crashed after writing the journal is completed by the next start', async () => {
  const { client, config, sql } = harness.withModel([]);
  const id = unique();
  await sql(
    `insert into durable_ptc._runs (id, job, input, dry_run, task_queue, as_of) values ($1, 'job', '{}', false, $2, now())`,
    [id, config.taskQueue],
  );

  await client.start('job', {}, { id });

  await expect.poll(() => client.status(id), LONG_POLL).toMatchObject({ status: 'completed', rounds: 1 });
});

test('a refused start stores nothing', async () => {
  const input = z.object({ n: z.number().nullable().optional(), at: z.date().optional() });
  const { client } = await testHarnessWithoutWorker([jobWith({ input })], []);

  for (const [args, message] of [
    [['jab', {}], /no job named "jab". Its jobs are: job/],
    [['job', { n: 'one' }], /does not fit job "job". n: .*expected number/],
    [['job', { n: Number.NaN }], /must be plain JSON/],
    [['job', { n: 1n }], /must be plain JSON/],
    [['job', { ids: new Set([1]) }], /must be plain JSON/],
    [['job', { at: new Date() }], /z\.coerce\.date/],
    [['job', { pad: 'x'.repeat(8e6) }], /over 8 MB/],
    ...['', 'a#1', 'a\0', ' a', 'a'.repeat(201)].map((id) => [['job', {}, { id }], /cannot be an id/]),
  ]) {
    const error = await client.start(...args).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
  }
  expect(await client.list()).toEqual([]);
});

test('a prompt or a description that throws or hangs ends its run before any request to the API', async () => {
  let hangingCalls = 0;
  const hang = () => new Promise(() => hangingCalls++);
  const broken = () => Promise.reject(new Error('No such month.'));
  const limits = { duration: '1s' };
  const jobs = [
    jobWith({ prompt: broken }),
    jobWith({ name: 'tool', tools: [toolWith({ description: broken })] }),
    jobWith({ name: 'hangs', prompt: hang }),
    jobWith({ name: 'slow', prompt: hang, limits }),
    jobWith({ name: 'slow-tool', tools: [toolWith({ description: hang })], limits }),
  ];
  const { client, api } = await testHarness({ jobs }, { model: [] });

  for (const job of ['job', 'tool']) {
    const run = await client.run(job);
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('No such month.') });
    expect(JSON.stringify(await client.report(run.id)) + (await client.reportPage(run.id))).not.toContain('such month');
  }
  const { id } = await client.start('hangs');
  await expect.poll(() => hangingCalls, LONG_POLL).toBe(1);
  await client.cancel(id);
  expect(await Promise.all([client.wait(id), client.run('slow'), client.run('slow-tool')])).toMatchObject([
    { status: 'cancelled' },
    { status: 'failed', error: expect.stringContaining('limits.duration') },
    { status: 'failed', error: expect.stringContaining('`description` took over') },
  ]);
  expect(api.requests).toEqual([]);
});

test.for(TIMEOUTS)('cancelling a run aborts the signal of a running tool whose timeout is %s', async (timeout) => {
  signals.length = 0;
  const model = [{ code: `await double({'n': 1})` }];
  const { client, newRequests } = harness.withModel(model);
  const { id, wait } = await client.start(`abortable-${timeout}`);
  await expect.poll(() => signals, LONG_POLL).toHaveLength(1);

  await client.cancel(id);

  expect(await wait()).toMatchObject({ status: 'cancelled', error: 'The run was cancelled.' });
  expect(signals.map(({ reason }) => reason?.message)).toEqual([expect.stringMatching(/stopping/)]);
  expect(newRequests()).toHaveLength(1);
});

test('a tool with its own task queue waits for a worker that polls that queue', async () => {
  const taskQueue = unique('tools');
  const tools = [toolWith({ taskQueue, run: () => activityInfo().taskQueue })];
  const { client, config, startWorker } = await testHarnessWithoutWorker(
    [jobWith({ tools })],
    [{ code: `print(await double({'n': 1}))` }],
  );
  await startWorker({}, { taskQueues: [config.taskQueue] });
  const { id, wait } = await client.start('job');
  await expect.poll(() => client.status(id), LONG_POLL).toMatchObject({ progress: { calls: { done: 0, total: 1 } } });
  expect(await client.hasWorker(taskQueue)).toBe(false);

  await startWorker({}, { taskQueues: [taskQueue] });

  expect(await wait()).toMatchObject({ status: 'completed', text: `${taskQueue}\n` });
});

test('a run continues as new in the middle of a pause, and each call runs once', async () => {
  const executions: string[] = [];
  const gate = createGate();
  const run = async ({ n }) => {
    executions.push(activityInfo().workflowExecution.runId);
    await gate.opened;
    return n * 2;
  };
  const tools = [toolWith({ run, concurrency: 1, timeout: '3m' })];
  const { client, api } = await testHarness(
    { jobs: [jobWith({ tools })] },
    { model: [{ code: `${gather(4)}\nprint(*results)` }] },
  );
  const { id, wait } = await client.start('job');
  await expect.poll(() => executions, LONG_POLL).toHaveLength(1);

  // Temporal suggests continuing as new once a history is over 4 MB.
  const workflow = (await temporalClient()).workflow.getHandle(id);
  for (let sent = 0; sent < 10; sent++) await workflow.signal('wake', 'x'.repeat(500_000));
  gate.open();

  expect(await wait()).toMatchObject({ status: 'completed', text: '0 2 4 6\n', recoveries: 0 });
  expect(executions).toHaveLength(4);
  expect(executions.at(-1)).not.toBe(executions[0]);
  expect(api.requests).toHaveLength(2);
});

test("workflow history contains none of the user's data", async () => {
  const run = ({ n }) => {
    if (n === 1) throw new Error('SECRET exception');
    if (n === 2) throw new ToolError('SECRET refusal');
    return 'SECRET result';
  };
  const tools = [
    toolWith({ run, description: 'SECRET description', attempts: 2 }),
    toolWith({ name: 'pay', effect: 'idempotent', key: ({ n }) => `SECRET key ${n}`, run }),
  ];
  const prompt = ({ name }) => `SECRET prompt ${name}`;
  const job = jobWith({ tools, prompt, system: 'SECRET system', output: z.object({ word: z.string() }) });
  const code = `for n in (0, 1, 2, 'SECRET'): print(await double({'n': n, 'note': 'SECRET'}))
await pay({'n': 0}), await pay({'n': 2}), await submit_result({'word': 'SECRET'})`;
  const model = [{ calls: [{ name: 'SECRET', input: {} }] }, { code }, { text: 'SECRET', stopReason: 'SECRET' }];
  const { client, api } = await testHarness({ jobs: [job] }, { model });
  api.inject({ status: 500, message: 'SECRET from the API' });

  const result = await client.run('job', { name: 'SECRET' });

  expect(result).toMatchObject({ status: 'failed', error: expect.stringContaining('SECRET'), calls: { total: 8 } });
  const workflow = (await temporalClient()).workflow.getHandle(result.id);
  await workflow.result().catch(() => {});
  const history = collectStrings(await workflow.fetchHistory()).join(' ');
  expect(history).toContain('"pay"');
  expect(history).not.toContain('SECRET');
});

/** Returns every string and payload in a history. JSON.stringify would not do, as it encodes a payload's bytes. */
function collectStrings(value): string[] {
  if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
  return value instanceof Object ? Object.values(value).flatMap(collectStrings) : [String(value)];
}
