import { readFileSync, rmSync } from 'node:fs';
import { defineJob } from 'durable-ptc';
import { scriptedModel } from 'durable-ptc/testing';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';

const noKey = { env: { ANTHROPIC_API_KEY: undefined } };
const JOBS_WITH_SECOND_JOB = "jobs: [budgetCheck, { ...budgetCheck, name: 'mine' }]";

test('after init, budget-check runs offline and says so, other jobs need a key, and a key is used', async () => {
  const model = [{ code: 'await submit_result({"overBudget": []})' }, { text: 'From the API.' }];
  const app = await project(undefined, { embedded: true, model });
  app.write('package.json', '{}');
  rmSync(app.path('node_modules/zod'));
  expect(await app.run(['init'])).toMatchObject({ code: 0, stdout: expect.stringContaining('run budget-check') });
  const template = readFileSync(app.path('durable-ptc.config.ts'), 'utf8');
  app.write('durable-ptc.config.ts', template.replace('jobs: [budgetCheck]', JOBS_WITH_SECOND_JOB));

  const [offline, secondJob] = await Promise.all([
    app.run(['run', 'budget-check', '--json'], noKey),
    app.run(['run', 'mine'], noKey),
  ]);
  expect(offline.stderr).toContain('Offline: ');
  expect(offline.json).toMatchObject({
    status: 'completed',
    text: expect.stringContaining('not from Claude'),
    output: {
      overBudget: [
        { name: 'employee-2', by: 650 },
        { name: 'employee-4', by: 450 },
      ],
    },
  });
  expect(secondJob).toMatchObject({ code: 2, stderr: expect.stringContaining('There is no API key') });
  expect(app.api.requests).toEqual([]);

  expect((await app.run(['run', 'budget-check', '--json'])).json).toMatchObject({ text: 'From the API.' });
});

test('a scripted model rejects a prompt that it has no script for', async () => {
  const job = defineJob({ name: 'greet', model: 'claude-opus-5-5', prompt: 'Greet me.', tools: [] });
  const { messages } = scriptedModel({ job, script: [{ text: 'Hello.' }] });
  const ask = (content) => messages.create({ model: job.model, max_tokens: 99, messages: [{ role: 'user', content }] });

  expect((await ask('Greet me.')).content).toMatchObject([{ text: 'Hello.' }]);
  await expect(ask('Pay the invoices.')).rejects.toThrow('There is no API key, and only greet has a script');
});
