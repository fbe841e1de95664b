import { readFileSync } from 'node:fs';
import { createClient, defineConfig } from 'durable-ptc';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../support/cli.js';
import { jobWith } from '../support/harness.js';
import { EXECUTIONS } from '../support/shared-harness.js';
import { waitUntil } from '../support/waiting.js';

/** The bank is a file. A payment takes effect, and then its answer never comes. */
const CONFIG = `import { appendFileSync, readFileSync } from 'node:fs';
const pay = defineTool({
  name: 'pay', description: 'Pays.', input: z.object({}), effect: 'once', timeout: '3m',
  key: (_, { job }) => job,
  run: (_, { idempotencyKey }) => new Promise(() => appendFileSync('bank', idempotencyKey + '\\n')),
  lookUp: (_, { idempotencyKey }) => (readFileSync('bank', 'utf8').includes(idempotencyKey) ? 'found' : undefined),
});
const jobs = ['hosted', 'local'].map((execution) => jobWith({ name: execution, execution, tools: [pay] }));
export default defineConfig({ taskQueue, jobs });`;

test('a payment whose worker was killed is found by lookUp, with no person and no second payment', async () => {
  const app = await project(CONFIG, { model: [{ code: 'print(await pay({}))' }] });
  app.write('bank', '');
  const countPayments = () => readFileSync(app.path('bank'), 'utf8').split('\n').length - 1;
  const config = defineConfig({ taskQueue: app.taskQueue, jobs: EXECUTIONS.map((name) => jobWith({ name })) });
  const [worker, client] = await Promise.all([app.worker(), createClient(config, { endpoints: app.endpoints })]);
  onTestFinished(() => client.close());
  const runs = await Promise.all(EXECUTIONS.map((job) => client.start(job)));
  await waitUntil(() => countPayments() === 2);
  await worker.kill('SIGKILL');
  await app.worker();

  for (const run of runs) {
    expect(await run.wait({ until: 'waiting' })).toMatchObject({ status: 'completed', text: 'found\n' });
  }
  expect(countPayments()).toBe(2);
});
