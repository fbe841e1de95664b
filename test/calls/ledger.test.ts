import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from 'durable-ptc';
import { describe, expect, test } from 'vitest';
import {
  applyThenDisconnect,
  BANK_TOOLS,
  inParallel,
  inSequence,
  linesOf,
  owed,
  owedTool,
  pay,
  payTool,
  receipt,
  WRITE_EFFECTS,
} from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';
import { createGate, waitUntil } from '../support/waiting.js';

const tools = [
  ...BANK_TOOLS,
  payTool('short_timeout_once', 'once', { timeout: '1s' }),
  payTool('short_timeout_idempotent', 'idempotent', { timeout: '1s' }),
  // On a loaded machine, an attempt that should succeed can time out in the database, so this tool has spare attempts.
  payTool('short_timeout_transactional', 'transactional', { timeout: '1s', attempts: 8 }),
  owedTool('short_timeout_owed', { timeout: '1s' }),
  payTool('keyless', 'once', { key: ({ reference }) => reference }),
  payTool('each_run', 'once', { key: (_, { runId }) => runId }),
];
const harness = sharedHarness({ jobs: [bankJob({ tools }), bankJob({ name: 'local', execution: 'local' })] });

/** Hangs until the attempt times out. */
const timeOut = async ({ signal }) => {
  if (!signal.aborted) await once(signal, 'abort');
  throw signal.reason;
};

describe.concurrent.each(WRITE_EFFECTS)('a write that is %s', (effect) => {
  const payment = pay('A', 10, effect);

  test('happens once across calls and runs, and a repeat is recorded as reused from the first run', async () => {
    const { bank, runScript } = harness.scenario();
    const first = await runScript(inSequence(payment, payment));
    const second = await runScript(inSequence(payment), { job: 'local' });

    expect(bank.requests).toHaveLength(1);
    expect(await bank.paid()).toEqual(['A:10']);
    expect([...linesOf(first), ...linesOf(second)]).toEqual(Array(3).fill(receipt('A')));
    expect([first.effects, second.effects]).toEqual([
      { done: 1, reused: 1 },
      { done: 0, reused: 1 },
    ]);
    const rows = await harness.sql('select reused_from from durable_ptc.calls where run_id = $1', [second.id]);
    expect(rows).toEqual([{ reused_from: first.id }]);
  });

  test('happens once when several runs, and several calls in one pause, race for its key', async () => {
    const { bank, startScript } = harness.scenario();
    const gate = createGate();
    bank.onPay = (apply) => gate.opened.then(apply);
    const handles = await Promise.all([1, 2, 3].map(() => startScript(inParallel(payment, payment, payment))));
    for (const { id } of handles) await waitUntil(async () => (await harness.client.status(id)).calls.total === 3);
    await waitUntil(() => bank.requests.length > 0);
    gate.open();
    const runs = await Promise.all(handles.map((handle) => handle.wait()));

    expect(bank.requests).toHaveLength(1);
    expect(await bank.paid()).toEqual(['A:10']);
    expect(runs.flatMap(linesOf)).toEqual(Array(9).fill(receipt('A')));
    expect(runs.map(({ effects }) => effects.done).sort()).toEqual([0, 0, 1]);
  });

  test('is refused when its key has been used with another input, even in the same pause', async () => {
    const { bank, runScript } = harness.scenario();
    const run = await runScript(inParallel(payment, pay('A', 11, effect)));

    expect(await bank.paid()).toHaveLength(1);
    expect(run).toMatchObject({ status: 'incomplete', calls: { failed: 1 }, effects: { done: 1 } });
    expect(run.text).toMatch(/^Error: .* for this key with a different input/m);
    expect(run.failures[0].error).toContain(run.id);
  });

  test('is declined by a ToolError, which is not retried and frees the key', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = (apply, _, { amount }) => (amount === 10 ? Promise.reject(new ToolError('Too little.')) : apply());
    const run = await runScript(inSequence(payment, pay('A', 20, effect)));

    expect(linesOf(run)).toEqual(['Error: Too little.', receipt('A', 20)]);
    expect(run).toMatchObject({ status: 'completed', calls: { total: 2, failed: 0, declined: 1 } });
    expect(run.declinedCalls).toEqual([{ call: `${run.id}#1`, tool: effect, message: 'Too little.' }]);
    expect(bank.requests.map(({ attempt }) => attempt)).toEqual([1, 1]);
    expect(await bank.paid()).toEqual(['A:20']);
  });

  test('is listed but skipped in a dry run, which needs no approval and does not change the ledger', async () => {
    const { bank, conversations, runScript } = harness.scenario();
    const dryRun = await runScript(inSequence(owed('A'), pay('A', 5000, effect)), { dryRun: true });

    expect(conversations[0].prompt).toContain('{"dry_run": true}');
    expect(linesOf(dryRun)).toEqual(['100', '{"receipt":"dry-run","dry_run":true}']);
    expect(dryRun).toMatchObject({ status: 'completed', dryRun: true, effects: { done: 0, reused: 0 } });
    expect(dryRun.skippedWrites).toMatchObject([{ tool: effect, input: { invoice: 'A', amount: 5000 } }]);
    expect([bank.reads, bank.requests]).toEqual([['A'], []]);

    expect(linesOf(await runScript(inSequence(payment)))).toEqual([receipt('A')]);
  });
});

describe.concurrent('a read', () => {
  test.each([
    ['an exception', () => Promise.reject(new Error('socket hang up'))],
    ['a timeout', timeOut],
  ])('is retried after %s', async (_, fail) => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (answer, context) => (context.attempt === 1 ? fail(context) : answer());
    const run = await runScript(inSequence(owed('A', 'short_timeout_owed')));

    expect(run).toMatchObject({ status: 'completed', text: '100\n' });
    expect(bank.reads).toEqual(['A', 'A']);
  });

  test('is declined by a ToolError, and is not retried', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = () => Promise.reject(new ToolError('No such invoice.'));
    const run = await runScript(inSequence(owed('A')));

    expect(run).toMatchObject({ status: 'completed', text: 'Error: No such invoice.\n', calls: { declined: 1 } });
    expect(bank.reads).toEqual(['A']);
  });
});

const FAULTS = [
  ['a dropped connection', '', applyThenDisconnect],
  ['a timeout', 'short_timeout_', (apply, context) => apply().then(() => timeOut(context))],
] as const;

describe.concurrent.each(FAULTS)('after %s, when the payment has already taken effect', (_, prefix, fail) => {
  const failFirstAttempt = (apply, context) => (context.attempt === 1 ? fail(apply, context) : apply());

  test('a once write is in doubt, and no run sends it again', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = failFirstAttempt;
    const code = inSequence(pay('A', 10, `${prefix}once`));

    for (const run of [await runScript(code), await runScript(code)]) {
      expect(run.status).toBe('waiting');
      expect(run.waiting).toMatchObject([{ reason: 'in_doubt', input: { invoice: 'A', amount: 10 } }]);
    }
    expect(bank.requests).toHaveLength(1);
  });

  test('an idempotent write is retried with the same idempotency key', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = failFirstAttempt;
    const run = await runScript(inSequence(pay('A', 10, `${prefix}idempotent`)));

    expect(run).toMatchObject({ status: 'completed', effects: { done: 1, reused: 0 } });
    expect(bank.requests.map(({ attempt }) => attempt)).toEqual([1, 2]);
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('a transactional write is rolled back and retried', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = failFirstAttempt;
    const run = await runScript(inSequence(pay('A', 10, `${prefix}transactional`)));

    expect(run.status).toBe('completed');
    expect(bank.requests.length).toBeGreaterThan(1);
    expect(await bank.paid()).toEqual(['A:10']);
  });
});

describe.concurrent('an idempotent write', () => {
  test('is in doubt when no attempt succeeds', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = applyThenDisconnect;
    const run = await runScript(inSequence(pay('A', 10, 'idempotent')));

    expect(run.waiting).toMatchObject([{ reason: 'in_doubt' }]);
    expect(bank.requests).toHaveLength(3);
  });

  test('is in doubt after a ToolError from a later attempt, because the first attempt may have taken effect', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = (apply, { attempt }) =>
      attempt === 1 ? applyThenDisconnect(apply) : Promise.reject(new ToolError('Paid.'));
    const run = await runScript(inSequence(pay('A', 10, 'idempotent')));

    expect(run.waiting).toMatchObject([{ reason: 'in_doubt' }]);
    expect(bank.requests).toHaveLength(2);
  });
});

describe.concurrent('a transactional write', () => {
  const code = inSequence(pay('A', 10, 'transactional'));

  test.each([
    ['throws', applyThenDisconnect],
    ['returns a result that does not match its schema', (apply) => apply().then(() => 'ok')],
    ['swallows an SQL error', (apply, { db }) => apply().then((result) => db.query('nonsense').catch(() => result))],
    ['tries to commit', (apply, { db }) => apply().then(() => db.query('COMMIT'))],
  ])('that %s is rolled back, and its key can be used again', async (_, onPay) => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = onPay;
    expect(await runScript(code)).toMatchObject({ status: 'incomplete', effects: { done: 0 }, waiting: [] });
    expect(await bank.paid()).toEqual([]);

    bank.onPay = (apply) => apply();
    expect((await runScript(code)).status).toBe('completed');
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('is rolled back by a ToolError', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = (apply) => apply().then(() => Promise.reject(new ToolError('Overdrawn.')));

    expect((await runScript(code)).text).toBe('Error: Overdrawn.\n');
    expect(await bank.paid()).toEqual([]);
  });

  test('happens once when its connection is lost before the commit', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onPay = async (apply, { db }) => {
      const result = await apply();
      if (bank.requests.length === 1) await db.query('select pg_terminate_backend(pg_backend_pid())').catch(() => {});
      return result;
    };

    expect((await runScript(code)).status).toBe('completed');
    expect(bank.requests).toHaveLength(2);
    expect(await bank.paid()).toEqual(['A:10']);
  });
});

describe('an attempt that has timed out and is still running', () => {
  /** Leaves time for a wrong second attempt to arrive. On a slow machine a test proves less, but still passes. */
  const allowTimeForRetry = () => sleep(700);

  async function startAndTimeOut(effect) {
    const { bank, startScript } = harness.scenario();
    const gate = createGate();
    const lateAttempts = [];
    // Only the first attempt waits for the gate.
    bank.onPay = (apply) => {
      if (lateAttempts.length > 0) return apply();
      lateAttempts.push(gate.opened.then(apply));
      return lateAttempts[0];
    };
    const run = await startScript(inSequence(pay('A', 10, `short_timeout_${effect}`)));
    await waitUntil(() => bank.requests[0]?.signal.aborted);
    return { bank, run, gate, lateAttempts };
  }

  test.each(['once', 'idempotent'])('is recorded as done if it succeeds late (%s)', async (effect) => {
    const { bank, run, gate } = await startAndTimeOut(effect);
    if (effect === 'once')
      expect((await harness.waitUntilIdle(run.id)).waiting).toMatchObject([{ reason: 'in_doubt' }]);
    else await allowTimeForRetry();
    gate.open();

    expect(await run.wait()).toMatchObject({ status: 'completed', effects: { done: 1, reused: 0 } });
    expect(bank.requests).toHaveLength(1);
  });

  test('is not repeated when a person resolves it as not done too early', async () => {
    const { bank, run, gate } = await startAndTimeOut('once');
    await harness.waitUntilIdle(run.id);
    await harness.client.resolve(run.id, { notDone: true });
    await allowTimeForRetry();
    gate.open();

    expect(linesOf(await run.wait())).toEqual([receipt('A')]);
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('can no longer use its transaction', async () => {
    const { bank, run, gate, lateAttempts } = await startAndTimeOut('transactional');
    expect((await run.wait()).status).toBe('completed');
    gate.open();

    await expect(lateAttempts[0]).rejects.toThrow('after its attempt had ended');
    expect(await bank.paid()).toEqual(['A:10']);
  });
});

describe.concurrent('a key', () => {
  test('that contains the run id lets the write happen once in each run', async () => {
    const { bank, runScript } = harness.scenario();
    await Promise.all([1, 2].map(() => runScript(inSequence(pay('A', 10, 'each_run')))));
    expect(await bank.paid()).toEqual(['A:10', 'A:10']);
  });

  test('that is undefined fails the call before the tool runs', async () => {
    const { bank, runScript } = harness.scenario();
    const run = await runScript(inSequence(pay('A', 10, 'keyless')));

    expect(run.failures).toMatchObject([{ error: 'The key of keyless must be text, and was undefined.' }]);
    expect(bank.requests).toEqual([]);
  });
});

test.concurrent('a write whose result does not match its schema is not sent again, and Claude is told that it was done', async () => {
  const { bank, runScript } = harness.scenario();
  bank.onPay = (apply) => apply().then(() => 'ok');
  const run = await runScript(inSequence(pay('A'), pay('A')));

  expect(run).toMatchObject({ status: 'incomplete', effects: { done: 1 } });
  expect(linesOf(run)).toEqual(Array(2).fill(expect.stringMatching(/^Error: .* The write itself was done\.$/)));
  expect(await bank.paid()).toEqual(['A:10']);
});
