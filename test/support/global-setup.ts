import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import type { TestProject } from 'vitest/node';
import { openServices } from '../../src/embedded/services.js';

declare module 'vitest' {
  interface ProvidedContext {
    databaseUrl: string;
    temporalAddress: string;
  }
}

/**
 * Starts one PostgreSQL and one Temporal for the whole test run.
 * To inspect their data afterwards, set DURABLE_PTC_TEST_SERVICES to a folder, which is then used and kept.
 */
export default async function setUp(project: TestProject) {
  const keptDirectory = process.env.DURABLE_PTC_TEST_SERVICES;
  const directory = keptDirectory || mkdtempSync(join(tmpdir(), 'durable-ptc-test-'));
  const removeDirectory = () => {
    if (!keptDirectory) rmSync(directory, { recursive: true, force: true });
  };
  const services = await openServices({ directory, notify: console.error }).catch((error) => {
    removeDirectory();
    throw error;
  });
  if (!keptDirectory) await disableFsync(services.databaseUrl);
  project.provide('databaseUrl', services.databaseUrl);
  project.provide('temporalAddress', services.temporalAddress);
  return async () => {
    await services.release();
    removeDirectory();
  };
}

/** The data is thrown away, so no commit needs to wait for the disk. Tests of durability start their own server. */
async function disableFsync(databaseUrl: string) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query('alter system set fsync = off');
  await client.query('select pg_reload_conf()');
  await client.end();
}
