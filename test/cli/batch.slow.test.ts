import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { unique } from '../support/harness.js';

const CONFIG = `
import { existsSync } from 'node:fs';
const input = z.object({ supplier: z.string(), due: z.iso.date(), amount: z.number() });
const pay = defineTool({
  name: 'pay', description: 'Pays.', input, callers: 'direct', effect: 'once', key: ({ supplier }) => supplier,
  approval: ({ amount }) => amount > 5000, run: () => 'paid',
});
const prompt = (item) => {
  if (item.supplier === '=Bad' && !existsSync('fixed')) throw new Error('No bank details.');
  return JSON.stringify(item);
};
const output = z.object({ paid: z.number() });
export default defineConfig({ taskQueue, jobs: [jobWith({ input, prompt, tools: [pay], output })] });`;

const model = ({ messages }) => {
  const input = JSON.parse(messages[0].content[0].text);
  return [{ calls: [{ name: 'pay', input }] }, { calls: [{ name: 'submit_result', input: { paid: input.amount } }] }];
};
const ITEMS = 'Supplier;Due;Amount\n007;01/02/2024;1.234\n=Bad;02/02/2024;5\nAcme;03/02/2024;9.000\n';
const FLAGS = ['--date-order', 'dmy', '--decimal', ','];

test('a batch is run from a file, approved, retried and exported from the command line', async () => {
  const app = await project(CONFIG, { model });
  await app.worker();
  const id = unique('batch');
  const items = app.write('items.csv', ITEMS);
  const batch = app.start(['batch', 'job', '--items', items, '--id', id, '--out', 'out.jsonl', '--json', ...FLAGS]);

  await batch.waitForOutput(`durable-ptc approve ${id}/3#`);
  const [call] = /(?<=approve )\S+/.exec(batch.output.stderr);
  expect((await app.run(['status', id])).stdout).toContain(`Needs approval: ${call}`);
  await app.run(['approve', call]);
  const { code, json, stderr } = await batch.exited;
  expect({ code, ...json }).toMatchObject({ code: 3, id, job: 'job', status: 'incomplete' });
  expect(json.items).toEqual({ total: 3, completed: 2, incomplete: 0, failed: 1, pending: 0 });
  expect(stderr).toMatch(/\d\/3 items/);
  const lines = readFileSync(app.path('out.jsonl'), 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { input: { supplier: '007', due: '2024-02-01', amount: 1234 }, id: `${id}/1`, output: { paid: 1234 }, error: null },
    { status: 'failed', output: null, error: expect.stringContaining('No bank details.') },
    { status: 'completed', output: { paid: 9000 } },
  ]);
  expect((await app.run(['status', id])).stdout).toMatch(new RegExp(`${id}/2  failed: .*No bank details`));

  app.write('fixed', '');
  const retried = await app.run(['retry', id, '--max-cost', '5', '--out', 'out.csv']);
  expect(retried).toMatchObject({ code: 0, stdout: expect.stringContaining('3 items · 3 completed') });
  expect(readFileSync(app.path('out.csv'), 'utf8')).toContain(`'=Bad",2024-02-02,5,${id}/2,completed,5,`);
  expect((await app.run(['status'])).stdout).toMatch(new RegExp(`${id} +job +completed +3/3 items`));
});

test('bad items or options start nothing, and a detached batch can be cancelled', async () => {
  const app = await project(CONFIG, { model });
  const batch = ['batch', 'job', '--items', app.write('items.csv', ITEMS)];
  const refusals = [
    [[], 'line 2, column "Due"'],
    [[...FLAGS, '--out', 'items.csv'], 'overwrite the items'],
    [[...FLAGS, '--out', 'out.xlsx'], '.csv or .jsonl'],
    [[...FLAGS, '--max-cost', '$5'], 'Expected a number'],
    [[...FLAGS, '--concurrency', '1.5'], 'concurrency'],
  ] as const;
  for (const [flags, message] of refusals) {
    expect(await app.run([...batch, ...flags])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }

  const { json } = await app.run([...batch, ...FLAGS, '--detach', '--dry-run', '--json']);
  expect(json).toMatchObject({ status: 'running', dryRun: true, items: { pending: 3 } });
  expect(await app.sql('select id from durable_ptc.batches')).toEqual([{ id: json.id }]);
  expect((await app.run(['cancel', json.id, '--json'])).json).toMatchObject({ status: 'cancelled' });
  expect((await app.run(['wait', json.id, '--out', 'out.csv'])).code).toBe(1);
  expect(existsSync(app.path('out.csv'))).toBe(true);
});
