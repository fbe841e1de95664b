import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';

// A short window shortens the waits between attempts.
const saying = (prompt, fields = '') =>
  `export default defineConfig({ taskQueue, callWindow: '16s', jobs: [jobWith({ prompt: '${prompt}', ${fields} })] });`;
const model = [{ text: ({ prompt }) => prompt }];

test('init scaffolds a project that loads, and keeps a config that is there', async () => {
  const app = await project();

  expect(await app.run(['init', '--json'])).toMatchObject({ code: 0, json: { created: true } });
  expect(await app.run(['status'])).toMatchObject({ code: 0, stdout: 'There are no runs yet.\n' });

  app.write('durable-ptc.config.ts', '// Mine.');
  expect(await app.run(['init', '--json'])).toMatchObject({ code: 0, json: { created: false } });
  expect(readFileSync(app.path('durable-ptc.config.ts'), 'utf8')).toBe('// Mine.');
});

test('dev reloads its worker on a change, and outlives a broken config', async () => {
  const app = await project(saying('First.', "schedule: { cron: '0 2 * * *' }"), { model });
  const dev = app.start(['dev']);
  await dev.says(/durable-ptc schedule sync.*^Worker ready/ms);

  app.configure('export default {');
  await dev.says(/cannot be loaded.*No worker is running/s);
  app.configure(saying('Second.'));
  await dev.says(/No worker is running.*Worker ready/s);

  expect((await app.run(['run', 'job', '--json'])).json).toMatchObject({ text: 'Second.' });
  expect(await dev.kill('SIGINT')).toMatchObject({ code: 0, stdout: 'Stopped.\n' });
});

test("dev's worker does not outlive it, even when it is killed while the worker starts", async () => {
  const app = await project(`if (process.send) process.kill(process.ppid, 'SIGKILL');\n${saying('Hello.')}`);
  // The worker shares dev's stderr, so this waits for both.
  expect(await app.run(['dev'])).toMatchObject({ signal: 'SIGKILL', stderr: expect.stringContaining('has stopped') });
});

test('with embedded services, a command runs its own worker, and one with no key fails no run', async () => {
  const app = await project(saying('Hello.'), { model, embedded: true });
  const overloaded = app.api.inject({ status: 529, times: Infinity });
  const first = app.start(['run', 'job', '--id', 'hello']);
  await first.says(/Using the embedded PostgreSQL and Temporal.*The API answered 529/s);
  expect(await first.kill('SIGINT')).toMatchObject({ code: 130 });
  overloaded.remove();

  const keyless = app.start(['wait', 'hello', '--json'], { env: { ANTHROPIC_API_KEY: undefined } });
  await keyless.says('There is no API key');
  expect(await keyless.kill('SIGINT')).toMatchObject({ code: 130, json: { status: 'running' } });

  expect(await app.run(['wait', 'hello'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Hello.') });
});
