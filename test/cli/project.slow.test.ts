import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';

// A short call window shortens the waits between attempts.
const configWithPrompt = (prompt, fields = '') =>
  `export default defineConfig({ taskQueue, callWindow: '16s', jobs: [jobWith({ prompt: '${prompt}', ${fields} })] });`;
const model = [{ text: ({ prompt }) => prompt }];

test('init scaffolds a project that loads, and does not overwrite an existing config', async () => {
  const app = await project();

  expect(await app.run(['init', '--json'])).toMatchObject({ code: 0, json: { created: true } });
  expect(await app.run(['status'])).toMatchObject({ code: 0, stdout: 'There are no runs yet.\n' });

  app.write('durable-ptc.config.ts', '// Mine.');
  expect(await app.run(['init', '--json'])).toMatchObject({ code: 0, json: { created: false } });
  expect(readFileSync(app.path('durable-ptc.config.ts'), 'utf8')).toBe('// Mine.');
});

test('dev reloads its worker on a change, and keeps running when the config is broken', async () => {
  const app = await project(configWithPrompt('First.', "schedule: { cron: '0 2 * * *' }"), { model });
  const dev = app.start(['dev']);
  await dev.waitForOutput(/durable-ptc schedule sync.*^Worker ready/ms);

  app.writeConfig('export default {');
  await dev.waitForOutput(/cannot be loaded.*No worker is running/s);
  app.writeConfig(configWithPrompt('Second.'));
  await dev.waitForOutput(/No worker is running.*Worker ready/s);

  expect((await app.run(['run', 'job', '--json'])).json).toMatchObject({ text: 'Second.' });
  expect(await dev.kill('SIGINT')).toMatchObject({ code: 0, stdout: 'Stopped.\n' });
});

test("dev's worker exits with dev, even if dev is killed while the worker is starting", async () => {
  const app = await project(`if (process.send) process.kill(process.ppid, 'SIGKILL');\n${configWithPrompt('Hello.')}`);
  // The worker shares dev's stderr, so this waits for both.
  expect(await app.run(['dev'])).toMatchObject({ signal: 'SIGKILL', stderr: expect.stringContaining('has stopped') });
});

test('with embedded services, a command runs its own worker, and does not fail the run if it has no API key', async () => {
  const app = await project(configWithPrompt('Hello.'), { model, embedded: true });
  const overloaded = app.api.inject({ status: 529, times: Infinity });
  const first = app.start(['run', 'job', '--id', 'hello']);
  await first.waitForOutput(/Using the embedded PostgreSQL and Temporal.*The API answered 529/s);
  expect(await first.kill('SIGINT')).toMatchObject({ code: 130 });
  overloaded.remove();

  const keyless = app.start(['wait', 'hello', '--json'], { env: { ANTHROPIC_API_KEY: undefined } });
  await keyless.waitForOutput('There is no API key');
  expect(await keyless.kill('SIGINT')).toMatchObject({ code: 130, json: { status: 'running' } });

  expect(await app.run(['wait', 'hello'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Hello.') });
});
