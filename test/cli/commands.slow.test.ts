import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { unique } from '../support/harness.js';
import { LONG_POLL } from '../support/waiting.js';

/** Each tool logs its call in calls.log, and returns once the file that it was given exists. */
const CONFIG = `import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
console.log('The config is loading.');
const tool = (name, fields) => defineTool({
  name, description: 'Waits for a file.', input: z.object({ file: z.string() }), effect: 'read', timeout: '3m', ...fields,
  async run({ file }, { signal }) {
    appendFileSync('calls.log', name + '\\n');
    while (!existsSync(file)) await sleep(20, undefined, { signal });
    return name;
  },
});
const tools = [tool('look'), tool('short_look', { timeout: '30s' }), tool('post', { effect: 'once', key: ({ file }) => file })];
export default defineConfig({ taskQueue, jobs: [jobWith({ tools, prompt: (input) => JSON.stringify(input) })] });`;

const readCallLog = (app) =>
  existsSync(app.path('calls.log')) ? readFileSync(app.path('calls.log'), 'utf8').split('\n').slice(0, -1) : [];
const waitsForFile = [{ code: `print(await look({'file': 'go'}))` }];
const NO_KEY = { env: { ANTHROPIC_API_KEY: undefined } };
/** A wrapper that runs a command on a pseudo-terminal. */
const TERMINAL = ['python3', '-c', 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'];

test('progress is one live line on a terminal, and plain lines elsewhere', async () => {
  const app = await project(CONFIG, { model: waitsForFile });
  await app.worker();
  const args = ['run', 'job', '--id', unique()];
  const [onTerminal, piped] = [app.start(args, { wrapper: TERMINAL }), app.start(args)];

  await onTerminal.waitForOutput(/\[2Kround 1 · 0\/1 calls · [0-3]:\d\d left in the pause · \d+ tokens/);
  await piped.waitForOutput(/^round 1 · 0\/1 calls · \d+ tokens, \$[\d.]+\n/m);
  app.write('go', '');

  expect(await onTerminal.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('\r\x1b[2Klook\r\n') });
  expect(await piped.exited).toMatchObject({ code: 0, stderr: expect.not.stringContaining('\x1b') });
  expect(readCallLog(app)).toEqual(['look']);
});

test('wait warns when no worker is polling, Ctrl-C does not stop the run, and cancel does', async () => {
  const app = await project(CONFIG, { model: waitsForFile });
  const { code, json } = await app.run(['run', 'job', '--detach', '--json']);
  expect({ code, json }).toMatchObject({ code: 0, json: { status: 'running' } });

  const waiting = app.start(['wait', json.id]);
  await waiting.waitForOutput(
    `No worker is polling the task queue "${app.taskQueue}". Start one with \`durable-ptc worker\`.`,
  );
  expect(await waiting.kill('SIGINT')).toMatchObject({ code: 130, stderr: expect.stringContaining('not cancelled') });

  await app.worker();
  await expect.poll(() => readCallLog(app), LONG_POLL).toEqual(['look']);
  expect(await app.run(['cancel', json.id])).toMatchObject({ code: 0 });
  expect(await app.run(['wait', json.id, '--json'])).toMatchObject({ code: 1, json: { status: 'cancelled' } });
});

test('SIGTERM lets in-flight calls finish, and the next worker repeats none', async () => {
  const model = ({ prompt }) => [{ code: `print(await ${JSON.parse(prompt).tool}({'file': 'go'}))` }];
  const app = await project(CONFIG, { model });
  const worker = await app.worker();
  const runs = ['short_look', 'post'].map((tool) =>
    app.run(['run', 'job', '--input', JSON.stringify({ tool }), '--json']),
  );
  await expect.poll(() => readCallLog(app), LONG_POLL).toHaveLength(2);

  worker.kill('SIGTERM');
  await worker.waitForOutput('Letting in-flight work finish');
  app.write('go', '');

  expect(await worker.exited).toMatchObject({ code: 0 });
  expect(await app.sql('select state from durable_ptc.calls')).toEqual(Array(2).fill({ state: 'succeeded' }));
  await app.worker();
  expect(await Promise.all(runs)).toMatchObject([{ json: { text: 'short_look\n' } }, { json: { text: 'post\n' } }]);
  expect(readCallLog(app)).toHaveLength(2);
});

test('a worker with no API key warns about it, and its runs fail with an error that names the key', async () => {
  const app = await project(CONFIG);
  const worker = await app.worker([], NO_KEY);
  await worker.waitForOutput('There is no API key');
  expect(await app.run(['run', 'job', '--json'])).toMatchObject({
    code: 1,
    json: { status: 'failed', error: expect.stringMatching(/Check ANTHROPIC_API_KEY on the worker/) },
  });
});

test('doctor checks the services, the key and each model, and reports every failure', async () => {
  const app = await project(CONFIG, { apiKey: 'right' });
  const doctor = async (env = {}) => {
    const { code, json } = await app.run(['doctor', '--json'], { env });
    return { code, lines: json.checks.map(({ status, name, detail }) => `${status} ${name}: ${detail}`).join('\n') };
  };
  const outcome = (code, lines) => ({ code, lines: expect.stringMatching(lines) });

  expect(await doctor()).toEqual(outcome(0, /ok PostgreSQL.*ok Temporal.*warning worker.*ok claude-opus-5-5/s));
  expect(await doctor({ ANTHROPIC_API_KEY: 'wrong', TEMPORAL_NAMESPACE: 'missing' })).toEqual(
    outcome(1, /ok PostgreSQL.*failed Temporal.*failed claude-opus-5-5: The API key was refused/s),
  );
  expect(await doctor(NO_KEY.env)).toEqual(outcome(1, /failed API: There is no API key/));
});

test('doctor fails a model that cannot call tools from code, unless its jobs run locally', async () => {
  const app = await project(`const retrieve = async () => ({ capabilities: { code_execution: { supported: false } } });
const jobs = [jobWith({}), jobWith({ name: 'local', model: 'claude-sonnet-5-5', execution: 'local' })];
export default defineConfig({ taskQueue, jobs, anthropic: { beta: {}, models: { retrieve } } });`);

  const { code, stdout } = await app.run(['doctor']);

  expect(code).toBe(1);
  expect(stdout).toMatch(/^FAIL {2}claude-opus-5-5: cannot call tools from code.*\nok +claude-sonnet-5-5/m);
});
