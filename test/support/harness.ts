import { randomUUID } from 'node:crypto';
import { defineConfig, defineJob } from 'durable-ptc';
import { startHarness } from 'durable-ptc/testing';
import pg from 'pg';
import { expect, inject, onTestFinished } from 'vitest';

/** An id that no other test has. Tests share one Temporal namespace. */
export const unique = (prefix = 'run') => `${prefix}-${randomUUID().slice(0, 8)}`;

export async function query(databaseUrl, text, values = []) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** An empty database on the shared server, and the shared Temporal. `env` names both for a child process. */
export async function freshEndpoints() {
  const name = unique('journal').replace('-', '_');
  await query(inject('databaseUrl'), `create database ${name}`);
  const url = new URL(inject('databaseUrl'));
  url.pathname = `/${name}`;
  const endpoints = { databaseUrl: url.href, temporal: { address: inject('temporalAddress') } };
  return { endpoints, env: { DURABLE_PTC_DATABASE_URL: url.href, TEMPORAL_ADDRESS: endpoints.temporal.address } };
}

/** A job named `job`, with whatever fields a test cares about. */
export const jobWith = (fields) =>
  defineJob({ name: 'job', model: 'claude-opus-5-5', prompt: 'Do the job.', tools: [], ...fields });

/**
 * A client, a worker and an emulator on a journal and a queue of their own, for the length of one test.
 * The test fails if a malformed request was sent.
 */
export async function testHarness(fields, options) {
  const config = defineConfig({ taskQueue: unique('queue'), ...fields });
  const endpoints = options.endpoints ?? (await freshEndpoints()).endpoints;
  const harness = await startHarness(config, { ...options, endpoints });
  onTestFinished(async () => {
    await harness.close();
    expect(harness.api.malformed).toEqual([]);
  });
  return { ...harness, config, sql: (text, values?) => query(endpoints.databaseUrl, text, values) };
}
