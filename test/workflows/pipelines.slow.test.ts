import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
import { createClient, durablePtc } from 'durable-ptc';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { saveScript } from '../pinning/scripts.js';
import { batchHarness } from '../support/batch-harness.js';
import { jobWith, unique } from '../support/harness.js';
import { LONG_POLL } from '../support/waiting.js';

const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));

test("jobs and batches are stages of the user's own workflow", async () => {
  const failOnce = new Set([4, 21]);
  const prompted: number[] = [];
  const prompt = ({ n }) => {
    prompted.push(n);
    if (failOnce.delete(n)) throw new Error('A secret reason.');
    return String(n);
  };
  const tool = { approval: ({ n }) => n === 201 };
  const pinned = saveScript('print(as_of[:7])');
  const jobs = [jobWith({ name: 'pinned', pinned })];
  const harness = await batchHarness({ job: { prompt }, tool, jobs, config: { workflowsPath } });
  const { client, config, done, endpoints, sql } = harness;
  const { workflow } = await client.temporal();
  const start = (workflowId, args, options = {}) =>
    workflow.start('doubling', { workflowId, taskQueue: config.taskQueue, args, ...options });
  const startOne = (workflowId, ...args) => workflow.start('oneRun', { workflowId, taskQueue: config.taskQueue, args });
  const awaitFailure = async (handle) => (await (await handle).result().catch((error) => error)).cause;

  // Starting the workflow again retries the item that failed, and repeats nothing else.
  const id = unique('pipeline');
  const failure = await awaitFailure(start(id, [1]));
  expect(failure).toMatchObject({ type: 'StageFailed', details: [{ id: `${id}/second`, status: 'incomplete' }] });
  expect(failure.message).not.toContain('secret');
  expect(await (await start(id, [1])).result()).toEqual([{ doubled: 6 }, { doubled: 8 }]);
  expect(prompted.toSorted()).toEqual([1, 3, 4, 4]);
  expect(done.toSorted()).toEqual([1, 3, 4]);
  expect((await workflow.getHandle(`${id}/first`).describe()).parentExecution.workflowId).toBe(id);

  // A retry policy has the same effect. A changed input is not retried, and an incomplete stage can be accepted.
  const retry = { maximumAttempts: 2, initialInterval: '10ms' };
  const retried = await start(unique('pipeline'), [21], { retry });
  expect(await retried.result()).toEqual([{ doubled: 86 }, { doubled: 88 }]);
  expect(await awaitFailure(start(id, [2]))).toMatchObject({
    cause: { message: expect.stringContaining('different input'), nonRetryable: true },
  });
  failOnce.add(61);
  const lenient = await start(unique('pipeline'), [30, { acceptIncomplete: true }]);
  expect(await lenient.result()).toEqual([null, { doubled: 124 }]);

  // Cancelling the workflow cancels the run of an item.
  const cancelled = await start(unique('pipeline'), [100]);
  const itemStatus = () => client.status(`${cancelled.workflowId}/second/1`).then(({ status }) => status, String);
  await expect.poll(itemStatus, LONG_POLL).toBe('waiting');
  await cancelled.cancel();
  expect((await awaitFailure(cancelled)).name).toBe('CancelledFailure');
  expect(await itemStatus()).toBe('cancelled');

  // It also cancels a stage that `retry` has restarted, although that stage is no longer a child workflow.
  await client.retry(`${cancelled.workflowId}/second`);
  await client.waitForBatch(`${cancelled.workflowId}/second`, { until: 'waiting' });
  const restarted = await start(cancelled.workflowId, [100]);
  const isPollingStage = async () =>
    (await restarted.fetchHistory()).events.some((event) => event.timerStartedEventAttributes);
  await expect.poll(isPollingStage, LONG_POLL).toBe(true);
  await restarted.cancel();
  expect((await awaitFailure(restarted)).name).toBe('CancelledFailure');
  expect(await itemStatus()).toBe('cancelled');

  // It also cancels a stage that is still being written to the journal.
  const blocker = new pg.Client(endpoints.databaseUrl);
  await blocker.connect();
  await blocker.query('begin; lock durable_ptc._purged');
  const early = await startOne(unique('pipeline'), 'job', { n: 500 });
  const blocked = () => sql(`select from pg_locks where relation = 'durable_ptc._purged'::regclass and not granted`);
  await expect.poll(blocked, LONG_POLL).not.toEqual([]);
  await early.cancel();
  await blocker.end();
  expect((await awaitFailure(early)).name).toBe('CancelledFailure');
  expect(await client.status(`${early.workflowId}/job`)).toMatchObject({ status: 'cancelled', rounds: 0 });

  // A stage keeps its first pinned script and asOf, and starting it with another asOf is an error.
  const march = unique('pipeline');
  const startMarch = (options) => startOne(march, 'pinned', {}, options);
  expect(await (await startMarch({ asOf: '2026-03-01' })).result()).toBe('2026-03\n');
  writeFileSync(pinned, '');
  expect(await (await startMarch({})).result()).toBe('2026-03\n');
  expect((await awaitFailure(startMarch({ asOf: '2026-04-01' }))).cause.message).toContain('different asOf');

  // A batch that has reached its cost limit is not retried.
  const overBudget = unique('pipeline');
  await awaitFailure(start(overBudget, [600, { maxCostUsd: 1e-9 }]));
  expect((await awaitFailure(start(overBudget, [600, { maxCostUsd: 1e-9 }]))).cause.message).toContain(
    'leaves nothing',
  );
});

test("a team's own worker runs jobs alongside its own workflows and activities, with one plugin", async () => {
  const { api, endpoints, ...harness } = await batchHarness();
  const config = { ...harness.config, taskQueue: unique('team'), anthropic: api.client() };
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
