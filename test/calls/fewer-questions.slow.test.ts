import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  applyThenDisconnect,
  BANK_TOOLS,
  findBank,
  inParallel,
  inSequence,
  linesOf,
  pay,
  payTool,
  receipt,
  WRITE_EFFECTS,
} from '../support/bank.js';
import { EXECUTIONS, hostedAndLocalJobs, sharedHarness } from '../support/shared-harness.js';
import { createGate, LONG_POLL, waitUntil } from '../support/waiting.js';

const lookUp = (payment, context) => findBank(context.runId).onLookUp(payment, context);
const tools = [
  ...BANK_TOOLS,
  payTool('findable_once', 'once', { lookUp, attempts: 2 }),
  payTool('findable_idempotent', 'idempotent', { lookUp, attempts: 1 }),
  payTool('findable_without_schema', 'once', { lookUp, output: undefined }),
  payTool('wide', 'once'),
  payTool('detailed', 'once', { output: z.object({ id: z.string().regex(/^RF-\d{4}$/), fees: z.array(z.int()) }) }),
  payTool('rehearsed', 'once', { dryRun: ({ invoice }) => ({ receipt: `would pay ${invoice}` }) }),
];
const harness = sharedHarness({ jobs: hostedAndLocalJobs({ tools }) });

describe.concurrent.each(EXECUTIONS)('%s', (job) => {
  test.each(WRITE_EFFECTS)('runs that wait on one refund clear by themselves once it is paid (%s)', async (effect) => {
    const { bank, runScript } = harness.scenario();
    const nights = await Promise.all([1, 2, 3].map(() => runScript(inSequence(pay('A', 5000, effect)), { job })));
    await harness.client.approve(nights[0].id);
    await harness.client.wait(nights[0].id);

    expect(await harness.client.reject(nights[1].id)).toEqual([]);
    await expect(harness.client.reject(`${nights[2].id}#1`)).rejects.toThrow('does not wait for approval');
    for (const { id } of nights) expect(linesOf(await harness.client.wait(id))).toEqual([receipt('A', 5000)]);
    expect(await bank.paid()).toEqual(['A:5000']);
  });

  test('runs that wait on one refund wait for its resolution instead once it is in doubt', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = applyThenDisconnect;
    const [first, second] = await Promise.all([1, 2].map(() => runScript(inSequence(pay('A', 5000)), { job })));
    await harness.client.approve(first.id);
    const waiting = async () => (await harness.client.status(second.id)).waiting;
    await expect.poll(waiting, LONG_POLL).toMatchObject([{ reason: 'in_doubt' }]);

    expect(await harness.client.reject(second.id)).toEqual([]);
    await harness.client.resolve(second.id, { done: { receipt: 'A:5000' } });
    for (const { id } of [first, second]) expect(linesOf(await harness.client.wait(id))).toEqual([receipt('A', 5000)]);
    expect(await bank.paid()).toEqual(['A:5000']);
  });

  test('items of a batch that wait on one refund clear by themselves once it is paid', async () => {
    const { bank, addScript } = harness.scenario();
    const items = [1, 2, 3].map(() => addScript(inSequence(pay('A', 5000))));
    const batch = await harness.client.startBatch(job, items, { id: `${bank.name}.batch` });
    const { waiting } = await batch.wait({ until: 'waiting' });
    expect(waiting).toHaveLength(3);
    await harness.client.approve(waiting[1].call);

    expect(await batch.wait()).toMatchObject({ status: 'completed', items: { completed: 3 } });
    expect(await bank.paid()).toEqual(['A:5000']);
  });

  test('a request shows the earlier rejections of its key, until their runs are purged', async () => {
    const { runScript } = harness.scenario();
    const first = await runScript(inSequence(pay('A', 5000)), { job });
    await harness.client.reject(first.id, { by: 'auditor', reason: 'Not ours.' });
    await harness.client.wait(first.id);
    const { id, waiting } = await runScript(inSequence(pay('A', 10)), { job });
    const rejection = { call: `${first.id}#1`, by: 'auditor', reason: 'Not ours.', at: expect.any(String) };
    expect(waiting[0].rejections).toEqual([rejection]);

    await harness.client.purge(first.id);
    expect(JSON.stringify((await harness.client.status(id)).waiting)).not.toMatch(/auditor|Not ours/);
  });

  test.each(['once', 'idempotent'])('lookUp resolves a write in doubt with no person (%s)', async (effect) => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = applyThenDisconnect;
    bank.onLookUp = ({ invoice }, { attempt, idempotencyKey }) => {
      if (effect === 'once' && attempt === 1) throw new Error('The bank is down.');
      return idempotencyKey === bank.requests[0].idempotencyKey && { receipt: `found ${invoice}` };
    };
    const run = await runScript(inSequence(pay('A', 10, `findable_${effect}`)), { job });

    expect(run).toMatchObject({ status: 'completed', text: '{"receipt":"found A"}\n', effects: { done: 1 } });
    expect(bank.requests).toHaveLength(1);
    const decisions = await harness.sql('select * from durable_ptc.decisions where run_id = $1', [run.id]);
    expect(decisions).toMatchObject([{ verdict: 'done', decided_by: 'lookUp' }]);
  });

  test('lookUp leaves the write to a person if it finds nothing, fails, or returns an invalid result', async () => {
    const { bank, runScript } = harness.scenario();
    const nothing = [undefined, null, false, 0, []];
    bank.onPay = applyThenDisconnect;
    bank.onLookUp = ({ invoice }) => {
      if (invoice === 'throws') throw new Error('The bank is down.');
      return invoice === 'invalid' ? { receipt: 7 } : nothing[invoice];
    };
    const calls = [
      ...nothing.map((_, index) => pay(index, 10, 'findable_without_schema')),
      ...['throws', 'invalid'].map((invoice) => pay(invoice, 10, 'findable_once')),
    ];
    const { waiting } = await runScript(inParallel(...calls), { job });

    expect(waiting).toMatchObject(calls.map(() => ({ reason: 'in_doubt' })));
    expect(bank.requests).toHaveLength(calls.length);
  });

  test('a script can read its receipts in a dry run, so its later writes are listed', async () => {
    const { bank, runScript } = harness.scenario();
    const code = `import json
refund = json.loads(await ${pay('A', 10, 'detailed')})
print(int(refund['id'][3:]), 10 / refund['fees'][0])
${inSequence(pay('B', 10, 'rehearsed'))}`;
    const run = await runScript(code, { job, dryRun: true });

    expect(run).toMatchObject({ status: 'completed', skippedWrites: [{ tool: 'detailed' }, { tool: 'rehearsed' }] });
    expect(linesOf(run)).toEqual(['0 10.0', '{"receipt":"would pay B"}']);
    expect(bank.requests).toEqual([]);
  });
});

test('at most five once writes of a tool are in flight by default, across all runs', async () => {
  const { bank, startScript } = harness.scenario();
  const gate = createGate();
  bank.onPay = (apply) => gate.opened.then(apply);
  const paySix = (job) => inParallel(...[...'ABCDEF'].map((invoice) => pay(job + invoice, 10, 'wide')));
  const runs = await Promise.all(EXECUTIONS.map((job) => startScript(paySix(job), { job })));
  await waitUntil(() => bank.requests.length >= 5);
  // On a slow machine a sixth request may not have had time to arrive. The test then proves less, but still passes.
  await sleep(300);
  expect(bank.requests).toHaveLength(5);
  gate.open();

  for (const run of runs) expect((await run.wait()).status).toBe('completed');
  expect(await bank.paid()).toHaveLength(12);
});
