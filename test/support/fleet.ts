import { createClient, defineConfig } from 'durable-ptc';
import { onTestFinished } from 'vitest';
import { project } from './cli.js';
import { jobWith } from './harness.js';

/** Two worker processes for a config whose job is named `job`, and a client in this one. */
export async function fleet(source, options) {
  const app = await project(source, options);
  await Promise.all([app.worker(), app.worker()]);
  const config = defineConfig({ taskQueue: app.taskQueue, jobs: [jobWith({})] });
  const client = await createClient(config, { endpoints: app.endpoints });
  onTestFinished(() => client.close());
  return { app, client };
}
