import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { fromRunnableTool, ToolError } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { applyThenDisconnect, BANK_TOOLS, inSequence, pay, payTool } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';

const mail = fromRunnableTool(
  betaZodTool({ name: 'mail', description: 'Sends a mail.', inputSchema: z.object({}), run: () => 'sent' }),
  { approval: false },
);
const noted = payTool('noted', 'once', {
  input: z.object({ invoice: z.string(), amount: z.number(), reason: z.string() }),
  notes: ['reason'],
});
const lookedUp = payTool('looked_up', 'once', { lookUp: () => ({ receipt: 'found' }) });
const jobsWith = (tool) => [bankJob({ tools: [...BANK_TOOLS, mail, noted, lookedUp, tool] })];

const harness = sharedHarness({ jobs: jobsWith(payTool('old_name', 'once')) });

const payWithReason = (reason, amount) =>
  inSequence(`noted({'invoice': 'A', 'amount': ${amount}, 'reason': '${reason}'})`);

/** Returns a run's report, and the text of its page. */
async function readReport(id) {
  const [report, html] = await Promise.all([harness.client.report(id), harness.client.reportPage(id)]);
  return { ...report, page: html.replace(/<[^>]*>/g, '') };
}

test('a possible repeat is shown with the write that it resembles', async () => {
  const { runScript } = harness.scenario();
  const first = await runScript(inSequence(pay('INV-7')));
  const { effects, page } = await readReport((await runScript(inSequence(pay('inv 7')))).id);

  expect(effects).toMatchObject([{ outcome: 'possible_repeat', earlier: { call: `${first.id}#1`, state: 'done' } }]);
  expect(page).toContain('1 write may repeat an earlier one.');
  expect(page).toContain(`It resembles once in ${first.id}#1, which was done on`);
});

test('a decision on a possible repeat is shown on that call, and not on an identical one', async () => {
  const { id } = await harness.scenario().runScript(inSequence('mail({})', 'mail({})', 'mail({})'));
  expect((await readReport(id)).effects.map(({ outcome }) => outcome)).toEqual(['done', 'possible_repeat']);
  await harness.client.approve(id, { by: 'dana' });
  await harness.waitUntilIdle(id);
  await harness.client.reject(id, { by: 'erin' });
  await harness.client.wait(id);

  const { effects, page } = await readReport(id);
  expect(effects).toMatchObject([
    { outcome: 'done', decisions: [] },
    { outcome: 'done', decisions: [{ verdict: 'approved', possibleRepeat: true, by: 'dana' }] },
    { outcome: 'rejected', decisions: [{ verdict: 'rejected', possibleRepeat: true, by: 'erin' }] },
  ]);
  expect(page).toContain('Possible repeat approved by dana');
});

test("a write that lookUp found is shown as confirmed by the tool's lookUp", async () => {
  const { bank, runScript } = harness.scenario();
  bank.onPay = applyThenDisconnect;
  const { effects, page } = await readReport((await runScript(inSequence(pay('A', 10, 'looked_up')))).id);

  expect(effects).toMatchObject([{ outcome: 'done', decisions: [{ verdict: 'done', by: 'lookUp' }] }]);
  expect(page).toContain('Confirmed as done by the tool’s lookUp');
});

test('each declined write is counted once: as declined, as failed, or as corrected later', async () => {
  const { bank, runScript } = harness.scenario();
  bank.onPay = (apply, _context, { invoice, amount }) => {
    if (amount === 10) throw new ToolError(`No ${invoice}.`, { expected: invoice === 'A' });
    return apply();
  };
  const { id } = await runScript(inSequence(pay('A'), pay('B'), pay('C'), pay('C', 5)));

  const { status, coverage, effects, page } = await readReport(id);
  expect([status, coverage.failures.map(({ call }) => call)]).toEqual(['incomplete', [`${id}#2`]]);
  expect(coverage.tools).toMatchObject([{ total: 4, succeeded: 1, declined: 1, failed: 1, madeGood: 1, open: 0 }]);
  expect(effects.map(({ outcome }) => outcome)).toEqual(['not_done', 'not_done', 'not_done', 'done']);
  expect(page).toContain('1 call was declined');
});

test('a write with other notes is shown with the state and the decisions of the original', async () => {
  const { bank, runScript } = harness.scenario();
  bank.onPay = applyThenDisconnect;
  const first = await runScript(payWithReason('Paid twice.', 5000));
  await harness.client.approve(first.id, { by: 'dana' });
  await harness.waitUntilIdle(first.id);
  const second = await runScript(payWithReason('A duplicate.', 5000));
  expect((await readReport(second.id)).effects).toMatchObject([{ outcome: 'in_doubt' }]);

  await harness.client.resolve(second.id, { done: { receipt: 'found' } }, { by: 'clerk' });
  await Promise.all([harness.client.wait(first.id), harness.client.wait(second.id)]);
  const common = { doneBy: first.id, decisions: [{ by: 'dana' }, { by: 'clerk' }] };
  expect((await readReport(first.id)).effects).toMatchObject([{ outcome: 'done', ...common }]);
  expect((await readReport(second.id)).effects).toMatchObject([{ outcome: 'reused', ...common }]);
});

test('a run that is incomplete for an unfinished cell says so, although no call failed', async () => {
  const { id } = await harness.scenario().runScript(`${inSequence(pay('A'))}\nraise ValueError()`);

  const { status, coverage, timeline, page } = await readReport(id);
  expect([status, coverage.failures]).toEqual(['incomplete', []]);
  expect(timeline.filter(({ kind }) => kind === 'reminder')).toMatchObject([{ about: 'unfinished_cell' }]);
  expect(page).toContain('No call failed, but a script did not run to its end');
  expect(page).not.toContain('had not submitted');
});

test('a write that was done under a former name is shown as reused, with that name and its approval', async () => {
  const { runScript } = harness.scenario();
  const first = await runScript(inSequence(pay('A', 5000, 'old_name')));
  await harness.client.approve(first.id, { by: 'dana' });
  await harness.client.wait(first.id);
  await harness.restartWorker({ jobs: jobsWith(payTool('new_name', 'once', { formerNames: ['old_name'] })) });

  const { effects, page } = await readReport((await runScript(inSequence(pay('A', 5000, 'new_name')))).id);
  expect(effects).toMatchObject([
    { outcome: 'reused', doneBy: first.id, formerName: 'old_name', decisions: [{ by: 'dana' }] },
  ]);
  expect(page).toContain('under the name old_name');
});
