import { setTimeout as sleep } from 'node:timers/promises';
import { RetryLater } from 'durable-ptc';
import { describe, expect, test } from 'vitest';
import {
  applyThenDisconnect,
  findBank,
  inParallel,
  inSequence,
  linesOf,
  owed,
  owedTool,
  pay,
  payTool,
  payTools,
  WRITE_EFFECTS,
} from '../support/bank.js';
import { bankJob, EXECUTIONS, sharedHarness } from '../support/shared-harness.js';
import { waitUntil } from '../support/waiting.js';

/** A pause applies to every run that uses the tool, so each test has tools of its own, and each job a scope. */
const toolsFor = (scope) => [
  ...payTools('pay', { scope, attempts: 1 }),
  ...payTools('cancelled', { scope }),
  payTool('after_failure', 'idempotent', { scope }),
  payTool('cancelled_after_failure', 'idempotent', { scope }),
  payTool('one_at_a_time', 'once', { scope, concurrency: 1 }),
  owedTool('owed', { scope, attempts: 1 }),
  owedTool('owed_in_bulk', {
    scope,
    attempts: 1,
    run: undefined,
    runBulk: (inputs, context) => inputs.map(({ invoice }) => findBank(context.runId).owed(invoice, context)),
  }),
];
const harness = sharedHarness({
  jobs: EXECUTIONS.map((execution) => bankJob({ name: execution, execution, tools: toolsFor(execution) })),
});

/** Returns an `onPay` or `onRead` that asks for a pause `count` times. `times` has the time of every request. */
function rateLimit(count, after = 300) {
  const times: number[] = [];
  const respond = (succeed) => {
    if (times.push(Date.now()) <= count) throw new RetryLater({ after });
    return succeed();
  };
  return { respond, times, gaps: () => times.slice(1).map((time, index) => time - times[index]) };
}

const waitForPause = (id) =>
  waitUntil(async () => (await harness.client.status(id)).progress?.notice?.includes('asked for a pause'));

describe.concurrent.each(EXECUTIONS)('RetryLater (%s)', (job) => {
  test.each(WRITE_EFFECTS)('from a write that is %s waits, uses no attempt, and leaves no doubt', async (effect) => {
    const { bank, runScript } = harness.scenario();
    const { respond, gaps } = rateLimit(3);
    bank.onPay = respond;
    const run = await runScript(inSequence(pay('A', 10, `pay_${effect}`)), { job });

    expect(run).toMatchObject({ status: 'completed', effects: { done: 1 } });
    expect(bank.requests.map(({ attempt }) => attempt)).toEqual([1, 1, 1, 1]);
    expect(Math.min(...gaps())).toBeGreaterThanOrEqual(299);
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('from a read waits, and uses no attempt', async () => {
    const { bank, runScript } = harness.scenario();
    const { respond, gaps } = rateLimit(3);
    bank.onRead = respond;

    expect(await runScript(inSequence(owed('A')), { job })).toMatchObject({ status: 'completed', text: '100\n' });
    expect(gaps()).toHaveLength(3);
    expect(Math.min(...gaps())).toBeGreaterThanOrEqual(299);
  });

  test('from a bulk read repeats the whole chunk if it is thrown, and one input if it is returned', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (answer) => {
      if (bank.reads.length === 1) throw new RetryLater({ after: 300 });
      return bank.reads.length === 3 ? new RetryLater({ after: 300 }) : answer();
    };
    const run = await runScript(inParallel(...[...'ABC'].map((invoice) => owed(invoice, 'owed_in_bulk'))), { job });

    expect(linesOf(run)).toEqual(['100', '100', '100']);
    const [first, , second, third] = bank.reads;
    expect(bank.reads).toEqual([first, first, second, third, second]);
  });

  test.each(WRITE_EFFECTS)(
    'lets a run be cancelled during a long pause, with nothing in doubt (%s)',
    async (effect) => {
      const { bank, startScript } = harness.scenario();
      bank.onPay = rateLimit(1, '3600').respond;
      const run = await startScript(inSequence(pay('A', 10, `cancelled_${effect}`)), { job });
      await waitForPause(run.id);
      await harness.client.cancel(run.id);

      expect(await run.wait()).toMatchObject({ status: 'cancelled', waiting: [] });
      expect(bank.requests).toHaveLength(1);
    },
  );

  test('after an attempt of unknown outcome keeps the idempotency key and the count of attempts', async () => {
    const { bank, runScript } = harness.scenario();
    const { respond } = rateLimit(3);
    bank.onPay = (apply, { attempt }) => (attempt === 1 ? applyThenDisconnect(apply) : respond(apply));

    expect((await runScript(inSequence(pay('A', 10, 'after_failure')), { job })).status).toBe('completed');
    expect(bank.requests.map(({ attempt }) => attempt)).toEqual([1, 2, 2, 2, 2]);
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('after an attempt of unknown outcome leaves the write in doubt if the run is cancelled', async () => {
    const { bank, startScript } = harness.scenario();
    const { respond } = rateLimit(1, '1h');
    bank.onPay = (apply, { attempt }) => (attempt === 1 ? applyThenDisconnect(apply) : respond(apply));
    const run = await startScript(inSequence(pay('A', 10, 'cancelled_after_failure')), { job });
    await waitForPause(run.id);
    await harness.client.cancel(run.id);

    expect(await run.wait()).toMatchObject({ status: 'cancelled', waiting: [{ reason: 'in_doubt' }] });
  });
});

test('RetryLater pauses the tool in every run and on every worker, even for calls that were waiting for a slot', async () => {
  await harness.startWorker();
  const payInFourRuns = async (job) => {
    const { bank, runScript } = harness.scenario();
    const { respond, gaps } = rateLimit(2, 1000);
    // The first answer is slow, so that the other runs' calls are queued for the slot by then.
    bank.onPay = (apply) => sleep(bank.requests.length === 1 ? 500 : 0).then(() => respond(apply));
    await Promise.all([...'ABCD'].map((invoice) => runScript(inSequence(pay(invoice, 10, 'one_at_a_time')), { job })));

    expect(Math.min(...gaps().slice(0, 2))).toBeGreaterThanOrEqual(999);
    expect(await bank.paid()).toEqual(['A:10', 'B:10', 'C:10', 'D:10']);
  };
  await Promise.all(EXECUTIONS.map(payInFourRuns));
});
