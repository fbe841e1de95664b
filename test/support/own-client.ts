import { createClient, createWorker, defineConfig } from 'durable-ptc';
import { startEmulator } from 'durable-ptc/testing';
import { expect, onTestFinished } from 'vitest';
import { freshEndpoints, unique } from './harness.js';

/** Like `testHarness`, for a test that creates the Anthropic client itself. `fieldsFor` receives the emulator. */
export async function stageWithClient(options, fieldsFor) {
  const api = await startEmulator(options);
  const config = defineConfig({ taskQueue: unique('queue'), ...(await fieldsFor(api)) });
  const { endpoints } = await freshEndpoints();
  const [client, worker] = await Promise.all([
    createClient(config, { endpoints }),
    createWorker(config, { endpoints }),
  ]);
  const running = worker.run();
  onTestFinished(async () => {
    await Promise.all([worker.stop(), running, client.close()]);
    await api.close();
    expect(api.malformed).toEqual([]);
  });
  return { api, client };
}
