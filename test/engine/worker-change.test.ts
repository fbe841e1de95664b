import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { sandboxesOf } from '../support/sandbox-processes.js';

const CONFIG = `import { appendFileSync } from 'node:fs';
const note = (line) => appendFileSync('calls.log', line + '\\n');
const input = z.object({ n: z.number() });
// The first worker dies in the last read, before that has done anything.
const run = ({ n }) => (n === 2 && process.env.DOOMED ? (console.error('Stuck'), new Promise(() => {})) : (note('read ' + n), n));
const read = defineTool({ name: 'read', description: 'Reads.', input, effect: 'read', run });
const pay = defineTool({ name: 'pay', description: 'Pays.', input, effect: 'once', key: ({ n }) => String(n), run: ({ n }) => (note('pay ' + n), n) });
export default defineConfig({ taskQueue, jobs: [jobWith({ execution: 'local', tools: [read, pay] })] });`;

const model = [
  { code: "import random, time\nlucky = random.randrange(10**9)\ntotal = int(await read({'n': lucky}))" },
  { code: "total += int(await pay({'n': 1}))\ntotal += int(await read({'n': 2}))\nprint(total - lucky)" },
];

test('after kill -9, a run moves to another worker by replay, with no request and no call repeated', async () => {
  const app = await project(CONFIG, { model });
  const first = await app.worker([], { env: { DOOMED: '1' } });
  const following = app.start(['run', 'job', '--json']);
  await first.says('Stuck');

  const [sandbox] = sandboxesOf(first.pid);
  await first.kill('SIGKILL');
  await app.worker();

  expect((await following.ended).json).toMatchObject({ status: 'completed', text: '3\n', rounds: 3, recoveries: 0 });
  expect(app.api.requests).toHaveLength(3);
  expect(readFileSync(app.path('calls.log'), 'utf8')).toMatch(/^read \d+\npay 1\nread 2\n$/);
  const isRunning = existsSync(`/proc/${sandbox}/cmdline`) && readFileSync(`/proc/${sandbox}/cmdline`).length > 0;
  expect([typeof sandbox, isRunning]).toEqual(['number', false]);
});
