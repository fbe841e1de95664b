import { randomUUID } from 'node:crypto';
import { createClient, createWorker, defineConfig, defineJob } from 'durable-ptc';
import { startEmulator, startHarness } from 'durable-ptc/testing';
import pg from 'pg';
import { expect, inject, onTestFinished } from 'vitest';

/** Returns an id that no other test uses, which matters because all tests share one Temporal namespace. */
export const unique = (prefix = 'run') => `${prefix}-${randomUUID().slice(0, 8)}`;

export async function query(databaseUrl, text, values = []) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** Creates an empty database, and returns its address and the shared Temporal's. `env` is for child processes. */
export async function freshEndpoints() {
  const name = unique('journal').replace('-', '_');
  await query(inject('databaseUrl'), `create database ${name}`);
  const url = new URL(inject('databaseUrl'));
  url.pathname = `/${name}`;
  const endpoints = { databaseUrl: url.href, temporal: { address: inject('temporalAddress') } };
  return { endpoints, env: { DURABLE_PTC_DATABASE_URL: url.href, TEMPORAL_ADDRESS: endpoints.temporal.address } };
}

/** Defines a job named `job`. A test passes only the fields that it cares about. */
export const jobWith = (fields) =>
  defineJob({ name: 'job', model: 'claude-opus-5-5', prompt: 'Do the job.', tools: [], ...fields });

/** Closes an emulator, and fails the test if any request to it broke the API's contract. */
export async function closeEmulator(api) {
  await api.close();
  expect(api.malformed).toEqual([]);
}

/**
 * Starts a client, a worker and an emulator for one test, with a journal and a task queue of their own.
 * Starting a worker is the slow part, so prefer `sharedHarness` where the tests of a file can share one.
 */
export async function testHarness(configFields, options) {
  const config = defineConfig({ taskQueue: unique('queue'), ...configFields });
  const endpoints = options.endpoints ?? (await freshEndpoints()).endpoints;
  const harness = await startHarness(config, { ...options, endpoints });
  onTestFinished(async () => {
    await harness.close();
    expect(harness.api.malformed).toEqual([]);
  });
  return { ...harness, config, sql: (text, values?) => query(endpoints.databaseUrl, text, values) };
}

/** Starts a client and an emulator for tests that start and stop workers themselves. The caller must call `close`. */
export async function startHarnessWithoutWorker(configFields, emulatorOptions) {
  const [api, { endpoints }] = await Promise.all([startEmulator(emulatorOptions), freshEndpoints()]);
  const config = defineConfig({ taskQueue: unique('queue'), anthropic: api.client(), ...configFields });
  const client = await createClient(config, { endpoints });
  const workers = [];
  const stopWorkers = () => Promise.all(workers.splice(0).map((worker) => worker.stop()));
  return {
    api,
    client,
    config,
    sql: (text, values?) => query(endpoints.databaseUrl, text, values),
    async startWorker(configChanges = {}, workerOptions = {}) {
      const options = { endpoints, logLevel: 'ERROR', ...workerOptions };
      const worker = await createWorker({ ...config, ...configChanges }, options);
      workers.push(worker);
      // If the worker fails, `stop` throws the same error.
      worker.run().catch(() => {});
    },
    stopWorkers,
    async close() {
      await Promise.all([stopWorkers(), client.close()]);
      await closeEmulator(api);
    },
  };
}
