import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { listSandboxes } from '../support/sandbox-processes.js';

const CONFIG = `import { appendFileSync } from 'node:fs';
const log = (line) => appendFileSync('calls.log', line + '\\n');
const input = z.object({ n: z.number() });
// On the first worker, the last read hangs before it has done anything, and the test then kills that worker.
function run({ n }) {
  if (n === 2 && process.env.HANG) return new Promise(() => console.error('Stuck'));
  log('read ' + n);
  return n;
}
const read = defineTool({ name: 'read', description: 'Reads.', input, effect: 'read', run });
const pay = defineTool({ name: 'pay', description: 'Pays.', input, effect: 'once', key: ({ n }) => String(n), run: ({ n }) => (log('pay ' + n), n) });
export default defineConfig({ taskQueue, jobs: [jobWith({ execution: 'local', tools: [read, pay] })] });`;

const model = [
  { code: "import random, time\nrandom_n = random.randrange(10**9)\ntotal = int(await read({'n': random_n}))" },
  { code: "total += int(await pay({'n': 1}))\ntotal += int(await read({'n': 2}))\nprint(total - random_n)" },
];

test('after kill -9, a run moves to another worker by replay, with no request and no call repeated', async () => {
  const app = await project(CONFIG, { model });
  const firstWorker = await app.worker([], { env: { HANG: '1' } });
  const runCommand = app.start(['run', 'job', '--json']);
  await firstWorker.waitForOutput('Stuck');

  const [sandbox] = listSandboxes(firstWorker.pid);
  await firstWorker.kill('SIGKILL');
  await app.worker();

  expect((await runCommand.exited).json).toMatchObject({ status: 'completed', text: '3\n', rounds: 3, recoveries: 0 });
  expect(app.api.requests).toHaveLength(3);
  expect(readFileSync(app.path('calls.log'), 'utf8')).toMatch(/^read \d+\npay 1\nread 2\n$/);
  const isRunning = existsSync(`/proc/${sandbox}/cmdline`) && readFileSync(`/proc/${sandbox}/cmdline`).length > 0;
  expect([typeof sandbox, isRunning]).toEqual(['number', false]);
});
