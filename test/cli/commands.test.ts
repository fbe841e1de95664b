import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LONG_POLL, project } from '../support/cli.js';
import { unique } from '../support/harness.js';

/** Each tool notes its call in calls.log, and returns once the file that it was given exists. */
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
const tools = [tool('look'), tool('glance', { timeout: '30s' }), tool('post', { effect: 'once', key: ({ file }) => file })];
export default defineConfig({ taskQueue, jobs: [jobWith({ tools, prompt: (input) => JSON.stringify(input) })] });`;

const callsOf = (app) =>
  existsSync(app.path('calls.log')) ? readFileSync(app.path('calls.log'), 'utf8').split('\n').slice(0, -1) : [];
const gated = [{ code: `print(await look({'file': 'go'}))` }];
const NO_KEY = { env: { ANTHROPIC_API_KEY: undefined } };
/** Runs the rest of its arguments on a pseudo-terminal. */
const TERMINAL = ['python3', '-c', 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'];

test('run prints its result alone on stdout, and its exit status says how it ended', async () => {
  const app = await project(CONFIG, { model: [{ text: ({ prompt }) => `${prompt} \x1b[2J` }] });
  await app.worker();
  app.write('input.json', '\ufeff{"month": "Mäy"}');
  mkdirSync(app.path('below'));
  const id = unique();

  const first = await app.run(['run', 'job', '--input', '@input.json', '--id', id, '--json']);
  expect(first.code).toBe(0);
  expect(first.json).toMatchObject({
    id,
    job: 'job',
    status: 'completed',
    text: '{"month":"Mäy"} \x1b[2J',
    output: null,
    error: null,
    dryRun: false,
    rounds: 1,
    recoveries: 0,
    calls: { total: 0, failed: 0, declined: 0 },
    effects: { done: 0, reused: 0 },
    usage: { inputTokens: expect.any(Number), outputTokens: expect.any(Number), costUsd: expect.any(Number) },
    waiting: [],
    declinedCalls: [],
  });

  const shown = await app.run(['status', id], { cwd: app.path('below') });
  expect(shown.stdout).toContain(`{"month":"Mäy"} \\u001b[2J\n\n${id}: completed · 1 round · 0 calls`);
  expect(await app.run(['run', 'job', '--id', id])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/different input/),
  });

  app.api.configure({ model: [{ code: 'await look({})' }] });
  expect(await app.run(['run', 'job'])).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/Failed calls:\n.*look: .*file.*incomplete/s),
  });
  app.api.configure({ model: [{ text: 'No.', stopReason: 'refusal' }] });
  expect(await app.run(['run', 'job'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/declined the job.*failed/s),
  });
  expect((await app.run(['status'])).stdout).toMatch(
    /^ID +JOB +STATUS.*\n.*failed.*\n.*incomplete.*\n.*completed.*\n$/,
  );
});

test('progress is one live line on a terminal, and plain lines elsewhere', async () => {
  const app = await project(CONFIG, { model: gated });
  await app.worker();
  const args = ['run', 'job', '--id', unique()];
  const [onTerminal, piped] = [app.start(args, { via: TERMINAL }), app.start(args)];

  await onTerminal.says(/\[2Kround 1 · 0\/1 calls · [0-3]:\d\d left in the pause · \d+ tokens/);
  await piped.says(/^round 1 · 0\/1 calls · \d+ tokens, \$[\d.]+\n/m);
  app.write('go', '');

  expect(await onTerminal.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('\r\x1b[2Klook\r\n') });
  expect(await piped.ended).toMatchObject({ code: 0, stderr: expect.not.stringContaining('\x1b') });
  expect(callsOf(app)).toEqual(['look']);
});

test('wait says when no worker polls, Ctrl-C leaves the run going, and cancel ends it', async () => {
  const app = await project(CONFIG, { model: gated });
  const { code, json } = await app.run(['run', 'job', '--detach', '--json']);
  expect({ code, json }).toMatchObject({ code: 0, json: { status: 'running' } });

  const waiting = app.start(['wait', json.id]);
  await waiting.says(`No worker is polling the task queue "${app.taskQueue}". Start one with \`durable-ptc worker\`.`);
  expect(await waiting.kill('SIGINT')).toMatchObject({ code: 130, stderr: expect.stringContaining('not cancelled') });

  await app.worker();
  await expect.poll(() => callsOf(app), LONG_POLL).toEqual(['look']);
  expect(await app.run(['cancel', json.id])).toMatchObject({ code: 0 });
  expect(await app.run(['wait', json.id, '--json'])).toMatchObject({ code: 1, json: { status: 'cancelled' } });
});

test('SIGTERM lets in-flight calls finish, and the next worker repeats none', async () => {
  const model = ({ prompt }) => [{ code: `print(await ${JSON.parse(prompt).tool}({'file': 'go'}))` }];
  const app = await project(CONFIG, { model });
  const worker = await app.worker();
  const runs = ['glance', 'post'].map((tool) => app.run(['run', 'job', '--input', JSON.stringify({ tool }), '--json']));
  await expect.poll(() => callsOf(app), LONG_POLL).toHaveLength(2);

  worker.kill('SIGTERM');
  await worker.says('Letting in-flight work finish');
  app.write('go', '');

  expect(await worker.ended).toMatchObject({ code: 0 });
  expect(await app.sql('select state from durable_ptc.calls')).toEqual(Array(2).fill({ state: 'succeeded' }));
  await app.worker();
  expect(await Promise.all(runs)).toMatchObject([{ json: { text: 'glance\n' } }, { json: { text: 'post\n' } }]);
  expect(callsOf(app)).toHaveLength(2);
});

test('a worker with no key says so, and so does the run that it fails', async () => {
  const app = await project(CONFIG);
  const worker = await app.worker([], NO_KEY);
  await worker.says('There is no API key');
  expect(await app.run(['run', 'job', '--json'])).toMatchObject({
    code: 1,
    json: { status: 'failed', error: expect.stringMatching(/Check ANTHROPIC_API_KEY on the worker/) },
  });
});

test('doctor checks the services, the key and each model, and one failure hides no other', async () => {
  const app = await project(CONFIG, { apiKey: 'right' });
  const doctor = async (env = {}) => {
    const { code, json } = await app.run(['doctor', '--json'], { env });
    return { code, lines: json.checks.map(({ status, name, detail }) => `${status} ${name}: ${detail}`).join('\n') };
  };
  const found = (code, lines) => ({ code, lines: expect.stringMatching(lines) });

  expect(await doctor()).toEqual(found(0, /ok PostgreSQL.*ok Temporal.*warning worker.*ok claude-opus-5-5/s));
  expect(await doctor({ ANTHROPIC_API_KEY: 'wrong', TEMPORAL_NAMESPACE: 'missing' })).toEqual(
    found(1, /ok PostgreSQL.*failed Temporal.*failed claude-opus-5-5: The API key was refused/s),
  );
  expect(await doctor(NO_KEY.env)).toEqual(found(1, /failed API: There is no API key/));
});

test('doctor fails a model that cannot call tools from code, unless its jobs run locally', async () => {
  const app = await project(`const retrieve = async () => ({ capabilities: { code_execution: { supported: false } } });
const jobs = [jobWith({}), jobWith({ name: 'local', model: 'claude-sonnet-5-5', execution: 'local' })];
export default defineConfig({ taskQueue, jobs, anthropic: { beta: {}, models: { retrieve } } });`);

  const { code, stdout } = await app.run(['doctor']);

  expect(code).toBe(1);
  expect(stdout).toMatch(/^FAIL {2}claude-opus-5-5: cannot call tools from code.*\nok +claude-sonnet-5-5/m);
});
