import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
import { createClient, durablePtc } from 'durable-ptc';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { saved } from '../pinning/scripts.js';
import { batchHarness } from '../support/batch-harness.js';
import { LONG_POLL } from '../support/cli.js';
import { jobWith, unique } from '../support/harness.js';

const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));

test("jobs and batches are stages of the user's own workflow", { timeout: 240_000 }, async () => {
  const broken = new Set([4, 21]);
  const prompted: number[] = [];
  const prompt = ({ n }) => {
    prompted.push(n);
    if (broken.delete(n)) throw new Error('A secret reason.');
    return String(n);
  };
  const tool = { approval: ({ n }) => n === 201 };
  const pinned = saved('print(as_of[:7])');
  const jobs = [jobWith({ name: 'pinned', pinned })];
  const staged = await batchHarness({ job: { prompt }, tool, jobs, config: { workflowsPath } });
  const { client, config, done, endpoints, sql } = staged;
  const { workflow } = await client.temporal();
  const start = (workflowId, args, options = {}) =>
    workflow.start('doubling', { workflowId, taskQueue: config.taskQueue, args, ...options });
  const startOne = (workflowId, ...args) => workflow.start('oneRun', { workflowId, taskQueue: config.taskQueue, args });
  const failureOf = async (handle) => (await (await handle).result().catch((error) => error)).cause;

  // Started again, it takes up the item that failed, and redoes nothing else.
  const id = unique('pipeline');
  const failure = await failureOf(start(id, [1]));
  expect(failure).toMatchObject({ type: 'StageFailed', details: [{ id: `${id}/second`, status: 'incomplete' }] });
  expect(failure.message).not.toContain('secret');
  expect(await (await start(id, [1])).result()).toEqual([{ doubled: 6 }, { doubled: 8 }]);
  expect(prompted.toSorted()).toEqual([1, 3, 4, 4]);
  expect(done.toSorted()).toEqual([1, 3, 4]);
  expect((await workflow.getHandle(`${id}/first`).describe()).parentExecution.workflowId).toBe(id);

  // A retry policy does the same, a wrong input is no reason to retry, and gaps can be accepted.
  const retry = { maximumAttempts: 2, initialInterval: '10ms' };
  const retried = await start(unique('pipeline'), [21], { retry });
  expect(await retried.result()).toEqual([{ doubled: 86 }, { doubled: 88 }]);
  expect(await failureOf(start(id, [2]))).toMatchObject({
    cause: { message: expect.stringContaining('different input'), nonRetryable: true },
  });
  broken.add(61);
  const lenient = await start(unique('pipeline'), [30, { acceptIncomplete: true }]);
  expect(await lenient.result()).toEqual([null, { doubled: 124 }]);

  // Cancelling it reaches the run of an item.
  const cancelled = await start(unique('pipeline'), [100]);
  const item = () => client.status(`${cancelled.workflowId}/second/1`).then(({ status }) => status, String);
  await expect.poll(item, LONG_POLL).toBe('waiting');
  await cancelled.cancel();
  expect((await failureOf(cancelled)).name).toBe('CancelledFailure');
  expect(await item()).toBe('cancelled');

  // It also reaches a stage that `retry` has taken up, and that is therefore no child.
  await client.retry(`${cancelled.workflowId}/second`);
  await client.waitForBatch(`${cancelled.workflowId}/second`, { until: 'waiting' });
  const onlooker = await start(cancelled.workflowId, [100]);
  const hasLooked = async () =>
    (await onlooker.fetchHistory()).events.some((event) => event.timerStartedEventAttributes);
  await expect.poll(hasLooked, LONG_POLL).toBe(true);
  await onlooker.cancel();
  expect((await failureOf(onlooker)).name).toBe('CancelledFailure');
  expect(await item()).toBe('cancelled');

  // And one that is still being written to the journal.
  const blocker = new pg.Client(endpoints.databaseUrl);
  await blocker.connect();
  await blocker.query('begin; lock durable_ptc._purged');
  const early = await startOne(unique('pipeline'), 'job', { n: 500 });
  const blocked = () => sql(`select from pg_locks where relation = 'durable_ptc._purged'::regclass and not granted`);
  await expect.poll(blocked, LONG_POLL).not.toEqual([]);
  await early.cancel();
  await blocker.end();
  expect((await failureOf(early)).name).toBe('CancelledFailure');
  expect(await client.status(`${early.workflowId}/job`)).toMatchObject({ status: 'cancelled', rounds: 0 });

  // A stage keeps its script and its date, and another date is an error.
  const march = unique('pipeline');
  const pass = (options) => startOne(march, 'pinned', {}, options);
  expect(await (await pass({ asOf: '2026-03-01' })).result()).toBe('2026-03\n');
  writeFileSync(pinned, '');
  expect(await (await pass({})).result()).toBe('2026-03\n');
  expect((await failureOf(pass({ asOf: '2026-04-01' }))).cause.message).toContain('different asOf');

  // A batch that has spent its limit is not taken up again.
  const spent = unique('pipeline');
  await failureOf(start(spent, [600, { maxCostUsd: 1e-9 }]));
  expect((await failureOf(start(spent, [600, { maxCostUsd: 1e-9 }]))).cause.message).toContain('leaves nothing');
});

test("a team's own worker runs our jobs beside its own workflows and activities, with one plugin", async () => {
  const { api, endpoints, ...stage } = await batchHarness();
  const config = { ...stage.config, taskQueue: unique('team'), anthropic: api.client() };
  const { taskQueue } = config;
  const connection = await NativeConnection.connect(endpoints.temporal);
  const client = await createClient(config, { endpoints });
  onTestFinished(() => client.close().then(() => connection.close()));
  const activities = { greet: async ({ doubled }) => `Hello, ${doubled}` };
  const options = { connection, taskQueue, workflowsPath, activities, plugins: [durablePtc(config, endpoints)] };

  await expect(Worker.create({ ...options, taskQueue: 'another' })).rejects.toThrow('same taskQueue');
  await (await Worker.create(options)).runUntil(async () => {
    const { workflow } = await client.temporal();
    expect(await workflow.execute('greeting', { workflowId: unique(), taskQueue, args: [4] })).toBe('Hello, 8');
    expect((await client.run('job', { n: 5 })).output).toEqual({ doubled: 10 });
  });
});
