import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inParallel, pay } from '../support/bank.js';
import { project } from '../support/cli.js';
import { LONG_POLL } from '../support/waiting.js';

const CONFIG = `import { appendFileSync } from 'node:fs';
const once = defineTool({
  name: 'once',
  description: 'Pays an invoice.',
  input: z.object({ invoice: z.string(), amount: z.number() }),
  effect: 'once',
  key: ({ invoice }) => invoice,
  approval: ({ amount }) => amount > 1000,
  run({ invoice }) {
    appendFileSync('bank.txt', invoice);
    if (invoice === 'C') throw new Error('socket hang up');
    return 'paid';
  },
});
export default defineConfig({ taskQueue, jobs: [jobWith({ tools: [once] })] });`;

test('an operator previews a run, sees the waiting calls, decides each call and retries', async () => {
  const app = await project(CONFIG, { model: [{ code: inParallel(pay('A', 5000), pay('B', 5000), pay('C')) }] });
  const findCallId = async (invoice) => {
    const [{ id }] = await app.sql(
      `select id from durable_ptc.calls where run_id = 'may' and input ->> 'invoice' = $1`,
      [invoice],
    );
    return id;
  };
  const waitForStatus = (status) =>
    expect.poll(() => app.sql(`select status from durable_ptc.runs where id = 'may'`), LONG_POLL).toEqual([{ status }]);
  await app.worker();

  const dry = await app.run(['run', 'job', '--dry-run']);
  expect(dry.stdout).toMatch(/Writes that were not done:\n(.* once \{"invoice":"[ABC]","amount":\d+\}\n){3}/);
  expect(await app.sql('select from durable_ptc.effects')).toEqual([]);
  expect(existsSync(app.path('bank.txt'))).toBe(false);

  const runCommand = app.start(['run', 'job', '--id', 'may']);
  await waitForStatus('waiting');
  const [a, b, c] = await Promise.all([...'ABC'].map(findCallId));
  const { stdout } = await app.run(['status']);
  expect(stdout).toContain(`Needs approval: ${a}  once {"invoice":"A","amount":5000}`);
  expect(stdout).toContain(`In doubt: ${c}  once {"invoice":"C","amount":10}`);

  const [approved, rejected] = await Promise.all([
    app.run(['approve', a, '--by', 'treasurer', '--json']),
    app.run(['reject', b, '--by', 'auditor', '--reason', 'Not ours.']),
  ]);
  expect(approved.json).toMatchObject({ decided: [{ call: a }] });
  expect(rejected.stdout).toContain(`Rejected ${b}`);

  await waitForStatus('waiting');
  await app.run(['cancel', 'may']);
  expect(await runCommand.exited).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`Declined calls:\n  ${b}  once: A person rejected this call: Not ours.`),
  });
  const [withoutVerdict, resolved] = await Promise.all([
    app.run(['resolve', c]),
    app.run(['resolve', 'may', '--done', '"seen"', '--by', 'clerk']),
  ]);
  expect(withoutVerdict).toMatchObject({ code: 2, stderr: expect.stringContaining('--done JSON, or --not-done') });
  expect(resolved.stdout).toContain(`Done: ${c}`);

  const { code, json } = await app.run(['retry', 'may', '--json']);
  expect([code, json.text]).toEqual([0, 'paid\nError: A person rejected this call: Not ours.\nseen\n']);
  expect(readFileSync(app.path('bank.txt'), 'utf8')).toBe('CA');
  expect(await app.sql('select verdict, decided_by, reason from durable_ptc.decisions order by verdict')).toEqual([
    { verdict: 'approved', decided_by: 'treasurer', reason: null },
    { verdict: 'done', decided_by: 'clerk', reason: null },
    { verdict: 'rejected', decided_by: 'auditor', reason: 'Not ours.' },
  ]);
});
