import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { openServices } from '../../src/embedded/services.js';

declare module 'vitest' {
  interface ProvidedContext {
    databaseUrl: string;
    temporalAddress: string;
  }
}

/** One PostgreSQL and one Temporal for the whole test run. DURABLE_PTC_TEST_SERVICES names a folder to use and keep. */
export default async function setUp(project: TestProject) {
  const kept = process.env.DURABLE_PTC_TEST_SERVICES;
  const directory = kept || mkdtempSync(join(tmpdir(), 'durable-ptc-test-'));
  const discard = () => {
    if (!kept) rmSync(directory, { recursive: true, force: true });
  };
  const services = await openServices({ directory, notify: console.error }).catch((error) => {
    discard();
    throw error;
  });
  project.provide('databaseUrl', services.databaseUrl);
  project.provide('temporalAddress', services.temporalAddress);
  return async () => {
    await services.release();
    discard();
  };
}
