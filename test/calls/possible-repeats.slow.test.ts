import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  BANK_TOOLS,
  findBank,
  inParallel,
  inSequence,
  linesOf,
  pay,
  payTool,
  payTools,
  receipt,
} from '../support/bank.js';
import { bankJob, EXECUTIONS, hostedAndLocalJobs, JOBS_AND_EFFECTS, sharedHarness } from '../support/shared-harness.js';

const withReason = z.object({ invoice: z.string(), amount: z.number(), reason: z.string() });
const keyWith = (getPart) => ({
  key: ({ invoice }, context) => `${findBank(context.runId).name}/${invoice}/${getPart(context)}`,
});
const SUBSIDIARIES = ['uk', 'de', 'fr'];

const tools = [
  ...BANK_TOOLS,
  ...payTools('noted', { input: withReason, notes: ['reason'] }),
  payTool(
    'by_as_of',
    'once',
    keyWith(({ asOf }) => asOf.toISOString().slice(0, 7)),
  ),
  payTool(
    'by_clock',
    'once',
    keyWith(({ runId }) => findBank(runId).today),
  ),
  payTool(
    'by_run',
    'once',
    keyWith(({ runId }) => runId),
  ),
];
const harness = sharedHarness({
  jobs: [
    ...hostedAndLocalJobs({ tools }),
    ...hostedAndLocalJobs(
      {
        input: z.object({ id: z.string(), part: z.string(), limit: z.number().default(100) }),
        prompt: ({ id }) => `<${id}>`,
        tools: [
          payTool('by_input', 'once', {
            ...keyWith(({ input }) => input.part),
            approval: ({ amount }, { input }) => amount > input.limit,
          }),
        ],
      },
      'tenants-',
    ),
    ...SUBSIDIARIES.flatMap((scope) =>
      hostedAndLocalJobs({ tools: [payTool('refund', 'once', { scope })] }, `${scope}-`),
    ),
    bankJob({ name: 'other', tools: [payTool('remind', 'once')] }),
  ],
});

describe.concurrent.each(JOBS_AND_EFFECTS)('another spelling of a key (%s, %s)', (job, effect) => {
  const [first, respelt] = ['INV-7', 'inv-7 '].map((invoice) => pay(invoice, 10, effect));

  test.each([
    ['approve', ['INV-7:10', 'inv-7 :10'], receipt('inv-7 ')],
    ['reject', ['INV-7:10'], 'Error: A person rejected this call.'],
  ])('waits and shows the earlier write, and "%s" still holds after a recovery', async (verdict, paid, line) => {
    const { bank, runScript } = harness.scenario();
    const { id, waiting } = await runScript(inSequence(first, respelt), { job });
    expect(waiting).toMatchObject([{ call: `${id}#2`, reason: 'possible_repeat' }]);
    expect(waiting[0].earlier).toEqual({
      call: `${id}#1`,
      tool: effect,
      key: `${bank.name}/INV-7`,
      input: { invoice: 'INV-7', amount: 10 },
      state: 'done',
      result: receipt('INV-7'),
      doneAt: expect.any(String),
    });
    expect(await bank.paid()).toEqual(['INV-7:10']);

    await harness.backdate(id, '2 days');
    await harness.client[verdict](id);
    const run = await harness.waitUntilIdle(id);
    expect(run).toMatchObject({ status: 'completed', recoveries: job === 'local' ? 0 : 1 });
    expect(linesOf(run)).toEqual([receipt('INV-7'), line]);
    expect(await bank.paid()).toEqual(paid);
  });

  test('waits when the spellings race, in one pause and in two runs', async () => {
    const { bank, runScript } = harness.scenario();
    const codes = [inParallel(first, respelt), inSequence(pay('Inv 007', 10, effect))];
    const runs = await Promise.all(codes.map((code) => runScript(code, { job })));

    expect(runs.flatMap(({ waiting }) => waiting)).toMatchObject(Array(2).fill({ reason: 'possible_repeat' }));
    expect(bank.requests).toHaveLength(1);
    expect(await bank.paid()).toHaveLength(1);
  });

  test('is not what a similar id is, and other notes are not another write', async () => {
    const { bank, runScript } = harness.scenario();
    const noted = (amount, reason) => `noted_${effect}(${JSON.stringify({ invoice: 'N', amount, reason })})`;
    const calls = [pay('INV-1-23', 10, effect), pay('INV-12-3', 10, effect), noted(10, 'Twice.'), noted(10, 'Double.')];
    const run = await runScript(inParallel(...calls), { job });
    const otherAmount = await runScript(inSequence(noted(11, 'Twice.')), { job });

    expect(run).toMatchObject({ status: 'completed', effects: { done: 3, reused: 1 } });
    expect(otherAmount).toMatchObject({ status: 'incomplete', text: expect.stringContaining('a different input') });
    expect(await bank.paid()).toEqual(['INV-1-23:10', 'INV-12-3:10', 'N:10']);
  });
});

describe.concurrent.each(EXECUTIONS)('%s', (job) => {
  test('approving two spellings together pays one, and asks again about the other', async () => {
    const { bank, runScript } = harness.scenario();
    const { id } = await runScript(inParallel(pay('INV-7', 5000), pay('inv7', 5000)), { job });
    expect(await harness.client.approve(id)).toHaveLength(2);

    expect((await harness.waitUntilIdle(id)).waiting).toMatchObject([{ reason: 'possible_repeat' }]);
    expect(await bank.paid()).toHaveLength(1);
  });

  test('another spelling of a rejected key needs approval', async () => {
    const { bank, runScript } = harness.scenario();
    const { id } = await runScript(inSequence(pay('INV-7', 5000), pay('inv7', 999)), { job });
    await harness.client.reject(id);

    expect((await harness.waitUntilIdle(id)).waiting).toMatchObject([{ reason: 'approval', input: { amount: 999 } }]);
    expect(bank.requests).toEqual([]);
  });

  test('each scope has its own effects and rejections', async () => {
    const { bank, runScript } = harness.scenario();
    const refund = (scope, ...args) => runScript(inSequence(pay(...args, 'refund')), { job: `${scope}-${job}` });
    await harness.client.reject((await refund('uk', 'INV-1002', 5000)).id);
    const runs = await Promise.all([
      ...SUBSIDIARIES.map((scope) => refund(scope, 'INV-1001', 10)),
      refund('de', 'INV-1002', 10),
    ]);

    expect(runs).toMatchObject(Array(4).fill({ status: 'completed', effects: { done: 1 } }));
    expect(await bank.paid()).toEqual([...Array(3).fill('INV-1001:10'), 'INV-1002:10']);
  });

  test('two tools may use the same key, in one job or in two', async () => {
    const { bank, runScript } = harness.scenario();
    const run = await runScript(inSequence(pay('A'), pay('A', 10, 'idempotent')), { job });
    const other = await runScript(inSequence(pay('A', 10, 'remind')), { job: 'other' });

    expect([run.status, other.status]).toEqual(['completed', 'completed']);
    expect(await bank.paid()).toHaveLength(3);
  });

  test("a tool gets the run's job and input, in `run` and in `approval`", async () => {
    const { bank, runScript } = harness.scenario();
    const code = inSequence(pay('A', 10, 'by_input'), pay('B', 101, 'by_input'));
    const { id, waiting } = await runScript(code, { job: `tenants-${job}`, input: { part: 'acme' } });

    expect(waiting).toMatchObject([{ reason: 'approval', input: { invoice: 'B' } }]);
    expect(bank.requests).toMatchObject([{ job: `tenants-${job}`, input: { id, part: 'acme', limit: 100 } }]);
  });

  const fromInput = (part) => ({ job: `tenants-${job}`, input: { part } });
  test.each([
    [
      'the month of asOf',
      'by_as_of',
      ['2026-01-31', '2026-02-01', '2026-03-01'].map((day) => ({ asOf: new Date(day) })),
    ],
    ["a month from the run's input", 'by_input', ['January', 'February', 'March'].map(fromInput)],
    ["a tenant from the run's input", 'by_input', ['acme', 'globex', 'initech'].map(fromInput)],
    ['a month from the clock', 'by_clock', ['2026-11', '2026-12', '2027-01'].map((today) => ({ today }))],
    ["a month's name from the clock", 'by_clock', ['May 2026', 'June 2026', 'July 2026'].map((today) => ({ today }))],
    ["the run's id", 'by_run', [{}, {}, {}]],
  ])('a write recurs without a question, even after a purge, if its key has %s', async (keyPart, tool, occasions) => {
    const { bank, runScript } = harness.scenario();
    // The invoice has dates of its own, which must not hide that the key's period has changed.
    const code = inSequence(pay(`2026 rent, 2026-11 contract, ${job}, ${keyPart}`, 10, tool));
    for (const [index, { today, ...options }] of occasions.entries()) {
      bank.today = today;
      const run = await runScript(code, { job, ...options });
      expect(run).toMatchObject({ status: 'completed', effects: { done: 1 } });
      if (index === 1) await harness.client.purge(run.id);
    }
    expect(await bank.paid()).toHaveLength(3);
  });
});
