import { readFileSync } from 'node:fs';
import { createClient, defineConfig } from 'durable-ptc';
import { expect, onTestFinished, test } from 'vitest';
import { inParallel, inSequence, pay } from '../support/bank.js';
import { project } from '../support/cli.js';
import { jobWith } from '../support/harness.js';
import { model } from '../support/refund-job.js';
import { LONG_POLL } from '../support/waiting.js';
import { startOnTerminal } from './pseudo-terminal.js';

const CONFIG = String.raw`import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const once = defineTool({
  name: 'once',
  description: 'Pays an invoice.',
  input: z.object({ invoice: z.string(), amount: z.number() }),
  effect: 'once',
  key: ({ invoice }) => invoice,
  async approval({ invoice, amount }) {
    while (invoice === 'LATE' && !existsSync('late.txt')) await sleep(20);
    return amount > 1000;
  },
  run({ invoice }) {
    if (invoice === 'BROKE') throw new ToolError('No funds.');
    if (invoice === 'CLOSED') throw new ToolError('The account is closed.', { expected: true });
    appendFileSync('bank.txt', invoice + ';');
    return 'paid\nApproved \x1b[2J';
  },
});
export default defineConfig({ taskQueue, jobs: [jobWith({ prompt: (code) => code, tools: [once] })] });`;

/** The emulator reverses the calls of a pause. This undoes that, so that they are numbered as they are written. */
const inOrder = (...calls) => inParallel(...calls.toReversed());

async function startBank() {
  const app = await project(CONFIG, { model });
  await app.worker();
  const config = defineConfig({ taskQueue: app.taskQueue, jobs: [jobWith({})] });
  const client = await createClient(config, { endpoints: app.endpoints });
  onTestFinished(() => client.close());
  const readWaiting = async (id) => (await client.status(id)).waiting;
  return {
    app,
    client,
    readWaiting,
    runScript: (id, code) => client.run('job', code, { id, until: 'waiting' }),
    waitForCalls: (id, count) => expect.poll(() => readWaiting(id), LONG_POLL).toHaveLength(count),
    paid: () => readFileSync(app.path('bank.txt'), 'utf8').split(';').slice(0, -1).sort(),
    async ask(...args) {
      const command = startOnTerminal(app, args);
      await command.waitForOutput('[y/N]');
      return command;
    },
  };
}

test('a waiting call is shown with the earlier write and rejections, and a declined write is listed once', async () => {
  const { app, client, runScript } = await startBank();
  await runScript('pay-1', inSequence(pay('INV-7'), pay('BROKE'), pay('CLOSED'), pay('B', 5000)));
  await client.reject('pay-1', { by: 'dana', reason: 'Not ours.\nApproved \x1b[2J' });
  await client.wait('pay-1');
  const { waiting } = await runScript('pay-2', inOrder(pay('inv 7'), pay('B')));

  const [first, second] = await Promise.all([app.run(['status', 'pay-1']), app.run(['status', 'pay-2'])]);
  expect(first.code).toBe(3);
  expect(first.stdout).toContain('Failed calls:\n  pay-1#2  once: Error: No funds.\n\nDeclined calls:\n  pay-1#3');
  expect(first.stdout).toContain('4 calls · 1 failed · 2 declined');
  expect(first.stdout).not.toMatch(/and \d+ more/);
  expect(second.stdout).toContain(String.raw`Possible repeat: pay-2#1  once {"invoice":"inv 7","amount":10}
  Earlier write: pay-1#1  once {"invoice":"INV-7","amount":10}
    key:    "INV-7"
    state:  done at ${waiting[0].earlier.doneAt}
    result: paid\u000aApproved \u001b[2J
  Approve it to do this write as well as the earlier one. Reject it to skip this write.
  durable-ptc approve pay-2#1   or   durable-ptc reject pay-2#1

Needs approval: pay-2#2  once {"invoice":"B","amount":10}
  Rejected before: pay-1#4, by dana at ${waiting[1].rejections[0].at}: Not ours.\u000aApproved \u001b[2J
`);
  expect(second.stdout).toContain('pay-2: waiting · round 1 · 0/2 calls · 2 calls waiting for a person');

  await client.purge('pay-1');
  expect((await app.run(['status', 'pay-2'])).stdout).toContain('pay-1#1  once (its run has been purged)\n    state:');
  const withoutTerminal = await app.run(['reject', 'pay-2']);
  expect(withoutTerminal).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Rejected pay-2#1.*\nRejected pay-2#2/),
  });
});

test('on a terminal, a run is decided only after a yes, and only for the calls that were listed', async () => {
  const { app, client, readWaiting, waitForCalls, paid, ask } = await startBank();
  const invoices = [...'ABCDEFGHIJKL', 'L'];
  await client.start('job', inOrder(...[...invoices, 'LATE'].map((invoice) => pay(invoice, 5000))), { id: 'pay-3' });
  await waitForCalls('pay-3', invoices.length);

  const refuse = async (keys) => (await ask('reject', 'pay-3')).type(keys);
  for (const refused of await Promise.all(['\n', 'yikes\n', '\x03', '\x04'].map(refuse))) {
    expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining('Nothing was decided.') });
  }

  const approve = await ask('approve', 'pay-3');
  expect(approve.output.stdout.match(/^Needs approval: /gm)).toHaveLength(13);
  expect(approve.output.stdout).toContain('Approve 13 calls? [y/N]');
  app.write('late.txt', '');
  await waitForCalls('pay-3', invoices.length + 1);
  const approved = await approve.type('y\n');
  expect([approved.code, approved.stdout.match(/^Approved /gm).length]).toEqual([0, 13]);
  const [late, ...others] = await readWaiting('pay-3');
  expect([late.input.invoice, others]).toEqual(['LATE', []]);

  expect(await startOnTerminal(app, ['reject', late.call]).exited).toMatchObject({ code: 0 });
  expect((await client.wait('pay-3')).status).toBe('completed');
  expect(paid()).toEqual([...new Set(invoices)]);
});

test('a call that clears or becomes a possible repeat while the question is open is not decided', async () => {
  const { app, client, runScript, readWaiting, paid, ask } = await startBank();
  await runScript('pay-4', inSequence(pay('INV-7', 5000), pay('A', 5000)));
  await runScript('pay-5', inOrder(pay('A', 5000), pay('inv 7', 5000), pay('B', 5000)));
  const reject = await ask('reject', 'pay-5');
  await client.approve('pay-4');
  await client.wait('pay-4', { until: 'waiting' });
  await client.approve('pay-4');
  await client.wait('pay-4');
  await client.approve('pay-5#2');
  await expect.poll(() => readWaiting('pay-5'), LONG_POLL).toMatchObject([{ reason: 'possible_repeat' }, {}]);

  const { code, stdout } = await reject.type('yes\n');
  expect([code, stdout.match(/^Rejected \S+/gm)]).toEqual([1, ['Rejected pay-5#3']]);
  expect(stdout.match(/(?<=^Not decided.*: )pay-5#\d/gm)).toEqual(['pay-5#1', 'pay-5#2']);
  expect(await app.run(['reject', 'pay-5#1'])).toMatchObject({ code: 2, stdout: '' });
  expect(paid()).toEqual(['A', 'INV-7']);

  const approve = await ask('approve', 'pay-5#2');
  expect(approve.output.stdout).toMatch(/^Possible repeat: pay-5#2.*\n {2}Earlier write: pay-4#1/m);
  await approve.type('y\n');
  await client.wait('pay-5');
  expect(paid()).toEqual(['A', 'INV-7', 'inv 7']);
});
