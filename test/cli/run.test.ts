import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { unique } from '../support/harness.js';

/** It prints as it loads, to show that a config's output does not reach the command's stdout. */
const CONFIG = `console.log('The config is loading.');
const look = defineTool({ name: 'look', description: 'Looks.', input: z.object({ file: z.string() }), effect: 'read', run: () => 1 });
export default defineConfig({ taskQueue, jobs: [jobWith({ tools: [look], prompt: (input) => JSON.stringify(input) })] });`;

test('run prints only its result on stdout, and its exit status shows how the run ended', async () => {
  const app = await project(CONFIG, { model: [{ text: ({ prompt }) => `${prompt} \x1b[2J` }] });
  await app.worker();
  app.write('input.json', '\ufeff{"month": "Mäy"}');
  mkdirSync(app.path('subfolder'));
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

  const shown = await app.run(['status', id], { cwd: app.path('subfolder') });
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
