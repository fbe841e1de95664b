import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from 'durable-ptc';
import { describe, expect, test } from 'vitest';
import {
  atOnce,
  gate,
  inTurn,
  linesOf,
  owed,
  owedTool,
  pay,
  payTool,
  receipt,
  takeAndDrop,
  WRITES,
} from '../support/bank.js';
import { bankJob, sharedHarness, TOOLS, until } from '../support/shared-harness.js';

const tools = [
  ...TOOLS,
  ...WRITES.map((effect) => payTool(`brief_${effect}`, effect, { timeout: '1s' })),
  owedTool('brief_owed', { timeout: '1s' }),
  payTool('keyless', 'once', { key: ({ reference }) => reference }),
  payTool('each_run', 'once', { key: (_, { runId }) => runId }),
];
const house = sharedHarness({ jobs: [bankJob({ tools }), bankJob({ name: 'local', execution: 'local' })] });

const timeOut = async ({ signal }) => {
  if (!signal.aborted) await once(signal, 'abort');
  throw signal.reason;
};

describe.concurrent.each(WRITES)('a write that is %s', (effect) => {
  const payment = pay('A', 10, effect);

  test('is done once over calls and runs, and a repeat shows as reused, with the run that did it', async () => {
    const { bank, play } = house.scene();
    const first = await play(inTurn(payment, payment));
    const second = await play(inTurn(payment), { job: 'local' });

    expect(bank.requests).toHaveLength(1);
    expect(await bank.paid()).toEqual(['A:10']);
    expect([...linesOf(first), ...linesOf(second)]).toEqual(Array(3).fill(receipt('A')));
    expect([first.effects, second.effects]).toEqual([
      { done: 1, reused: 1 },
      { done: 0, reused: 1 },
    ]);
    const record = await house.sql('select reused_from from durable_ptc.calls where run_id = $1', [second.id]);
    expect(record).toEqual([{ reused_from: first.id }]);
  });

  test('is done once when runs, and the calls of one pause, race for its key', async () => {
    const { bank, start } = house.scene();
    const slow = gate();
    bank.onPay = (take) => slow.opened.then(take);
    const racers = await Promise.all([1, 2, 3].map(() => start(atOnce(payment, payment, payment))));
    for (const { id } of racers) await until(async () => (await house.client.status(id)).calls.total === 3);
    await until(() => bank.requests.length > 0);
    slow.open();
    const runs = await Promise.all(racers.map((racer) => racer.wait()));

    expect(bank.requests).toHaveLength(1);
    expect(await bank.paid()).toEqual(['A:10']);
    expect(runs.flatMap(linesOf)).toEqual(Array(9).fill(receipt('A')));
    expect(runs.map(({ effects }) => effects.done).sort()).toEqual([0, 0, 1]);
  });

  test('is refused when its key has been used with another input, even in the same pause', async () => {
    const { bank, play } = house.scene();
    const run = await play(atOnce(payment, pay('A', 11, effect)));

    expect(await bank.paid()).toHaveLength(1);
    expect(run).toMatchObject({ status: 'incomplete', calls: { failed: 1 }, effects: { done: 1 } });
    expect(run.text).toMatch(/^Error: .* for this key with a different input/m);
    expect(run.failures[0].error).toContain(run.id);
  });

  test('is declined by a ToolError, which is not retried and frees the key', async () => {
    const { bank, play } = house.scene();
    bank.onPay = (take, _, { amount }) => (amount === 10 ? Promise.reject(new ToolError('Too little.')) : take());
    const run = await play(inTurn(payment, pay('A', 20, effect)));

    expect(linesOf(run)).toEqual(['Error: Too little.', receipt('A', 20)]);
    expect(run).toMatchObject({ status: 'completed', calls: { total: 2, failed: 0, declined: 1 } });
    expect(run.declinedCalls).toEqual([{ call: `${run.id}#1`, tool: effect, message: 'Too little.' }]);
    expect(bank.requests.map(({ attempt }) => attempt)).toEqual([1, 1]);
    expect(await bank.paid()).toEqual(['A:20']);
  });

  test('is listed and not done in a dry run, which asks nobody and leaves the ledger alone', async () => {
    const { bank, heard, play } = house.scene();
    const dry = await play(inTurn(owed('A'), pay('A', 5000, effect)), { dryRun: true });

    expect(heard[0].prompt).toContain('{"dry_run": true}');
    expect(linesOf(dry)).toEqual(['100', '{"dry_run": true}']);
    expect(dry).toMatchObject({ status: 'completed', dryRun: true, effects: { done: 0, reused: 0 } });
    expect(dry.skippedWrites).toMatchObject([{ tool: effect, input: { invoice: 'A', amount: 5000 } }]);
    expect([bank.reads, bank.requests]).toEqual([['A'], []]);

    expect(linesOf(await play(inTurn(payment)))).toEqual([receipt('A')]);
  });
});

describe.concurrent('a read', () => {
  test.each([
    ['an exception', () => Promise.reject(new Error('socket hang up'))],
    ['a timeout', timeOut],
  ])('runs again after %s', async (_, fail) => {
    const { bank, play } = house.scene();
    bank.onRead = (answer, context) => (context.attempt === 1 ? fail(context) : answer());
    const run = await play(inTurn(owed('A', 'brief_owed')));

    expect(run).toMatchObject({ status: 'completed', text: '100\n' });
    expect(bank.reads).toEqual(['A', 'A']);
  });

  test('is declined by a ToolError, and not run again', async () => {
    const { bank, play } = house.scene();
    bank.onRead = () => Promise.reject(new ToolError('No such invoice.'));
    const run = await play(inTurn(owed('A')));

    expect(run).toMatchObject({ status: 'completed', text: 'Error: No such invoice.\n', calls: { declined: 1 } });
    expect(bank.reads).toEqual(['A']);
  });
});

const FAULTS = [
  ['a dropped connection', '', takeAndDrop],
  ['a timeout', 'brief_', (take, context) => take().then(() => timeOut(context))],
] as const;

describe.concurrent.each(FAULTS)('after %s, when the bank has taken the payment', (_, prefix, fail) => {
  const failFirst = (take, context) => (context.attempt === 1 ? fail(take, context) : take());

  test('a once write is in doubt, and no run sends it again', async () => {
    const { bank, play } = house.scene();
    bank.onPay = failFirst;
    const code = inTurn(pay('A', 10, `${prefix}once`));

    for (const run of [await play(code), await play(code)]) {
      expect(run.status).toBe('waiting');
      expect(run.waiting).toMatchObject([{ reason: 'in_doubt', input: { invoice: 'A', amount: 10 } }]);
    }
    expect(bank.requests).toHaveLength(1);
  });

  test('an idempotent write runs again with the same idempotency key', async () => {
    const { bank, play } = house.scene();
    bank.onPay = failFirst;
    const run = await play(inTurn(pay('A', 10, `${prefix}idempotent`)));

    expect(run).toMatchObject({ status: 'completed', effects: { done: 1, reused: 0 } });
    expect(bank.requests.map(({ attempt }) => attempt)).toEqual([1, 2]);
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('a transactional write is rolled back, and runs again', async () => {
    const { bank, play } = house.scene();
    bank.onPay = failFirst;
    const run = await play(inTurn(pay('A', 10, `${prefix}transactional`)));

    expect(run.status).toBe('completed');
    expect(bank.requests.length).toBeGreaterThan(1);
    expect(await bank.paid()).toEqual(['A:10']);
  });
});

describe.concurrent('an idempotent write', () => {
  test('is in doubt when no attempt succeeds', async () => {
    const { bank, play } = house.scene();
    bank.onPay = takeAndDrop;
    const run = await play(inTurn(pay('A', 10, 'idempotent')));

    expect(run.waiting).toMatchObject([{ reason: 'in_doubt' }]);
    expect(bank.requests).toHaveLength(3);
  });

  test('is in doubt after a ToolError from a later attempt, since the first may have been done', async () => {
    const { bank, play } = house.scene();
    bank.onPay = (take, { attempt }) => (attempt === 1 ? takeAndDrop(take) : Promise.reject(new ToolError('Paid.')));
    const run = await play(inTurn(pay('A', 10, 'idempotent')));

    expect(run.waiting).toMatchObject([{ reason: 'in_doubt' }]);
    expect(bank.requests).toHaveLength(2);
  });
});

describe.concurrent('a transactional write', () => {
  const code = inTurn(pay('A', 10, 'transactional'));

  test.each([
    ['throws', takeAndDrop],
    ['returns what its schema refuses', (take) => take().then(() => 'ok')],
    ['swallows an SQL error', (take, { db }) => take().then((result) => db.query('nonsense').catch(() => result))],
    ['tries to commit', (take, { db }) => take().then(() => db.query('COMMIT'))],
  ])('that %s leaves nothing behind, and its key free', async (_, onPay) => {
    const { bank, play } = house.scene();
    bank.onPay = onPay;
    expect(await play(code)).toMatchObject({ status: 'incomplete', effects: { done: 0 }, waiting: [] });
    expect(await bank.paid()).toEqual([]);

    bank.onPay = (take) => take();
    expect((await play(code)).status).toBe('completed');
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('is rolled back by a ToolError', async () => {
    const { bank, play } = house.scene();
    bank.onPay = (take) => take().then(() => Promise.reject(new ToolError('Overdrawn.')));

    expect((await play(code)).text).toBe('Error: Overdrawn.\n');
    expect(await bank.paid()).toEqual([]);
  });

  test('is done once when its connection is cut before the commit', async () => {
    const { bank, play } = house.scene();
    bank.onPay = async (take, { db }) => {
      const result = await take();
      if (bank.requests.length === 1) await db.query('select pg_terminate_backend(pg_backend_pid())').catch(() => {});
      return result;
    };

    expect((await play(code)).status).toBe('completed');
    expect(bank.requests).toHaveLength(2);
    expect(await bank.paid()).toEqual(['A:10']);
  });
});

describe('an attempt that has timed out and is still running', () => {
  /** Time for a second attempt to show. On a slow machine a test proves less, and still passes. */
  const aMoment = () => sleep(700);

  async function overrun(effect) {
    const { bank, start } = house.scene();
    const slow = gate();
    const late = [];
    bank.onPay = (take) => (late.length > 0 ? take() : late[late.push(slow.opened.then(take)) - 1]);
    const run = await start(inTurn(pay('A', 10, `brief_${effect}`)));
    await until(() => bank.requests[0]?.signal.aborted);
    return { bank, run, slow, late };
  }

  test.each(['once', 'idempotent'])('of a write that is %s still counts when it succeeds', async (effect) => {
    const { bank, run, slow } = await overrun(effect);
    if (effect === 'once') expect((await house.rest(run.id)).waiting).toMatchObject([{ reason: 'in_doubt' }]);
    else await aMoment();
    slow.open();

    expect(await run.wait()).toMatchObject({ status: 'completed', effects: { done: 1, reused: 0 } });
    expect(bank.requests).toHaveLength(1);
  });

  test('is not overtaken when a person says too soon that it was not done', async () => {
    const { bank, run, slow } = await overrun('once');
    await house.rest(run.id);
    await house.client.resolve(run.id, { notDone: true });
    await aMoment();
    slow.open();

    expect(linesOf(await run.wait())).toEqual([receipt('A')]);
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('of a transactional write can no longer use its transaction', async () => {
    const { bank, run, slow, late } = await overrun('transactional');
    expect((await run.wait()).status).toBe('completed');
    slow.open();

    await expect(late[0]).rejects.toThrow('after its attempt had ended');
    expect(await bank.paid()).toEqual(['A:10']);
  });
});

describe.concurrent('a key', () => {
  test('that has the run id in it names an effect that recurs', async () => {
    const { bank, play } = house.scene();
    await Promise.all([1, 2].map(() => play(inTurn(pay('A', 10, 'each_run')))));
    expect(await bank.paid()).toEqual(['A:10', 'A:10']);
  });

  test('that is undefined fails the call before anything is done', async () => {
    const { bank, play } = house.scene();
    const run = await play(inTurn(pay('A', 10, 'keyless')));

    expect(run.failures).toMatchObject([{ error: 'The key of keyless must be text, and was undefined.' }]);
    expect(bank.requests).toEqual([]);
  });
});

test.concurrent('a write whose result does not fit its schema is not sent again, and Claude is told that it was done', async () => {
  const { bank, play } = house.scene();
  bank.onPay = (take) => take().then(() => 'ok');
  const run = await play(inTurn(pay('A'), pay('A')));

  expect(run).toMatchObject({ status: 'incomplete', effects: { done: 1 } });
  expect(linesOf(run)).toEqual(Array(2).fill(expect.stringMatching(/^Error: .* The write itself was done\.$/)));
  expect(await bank.paid()).toEqual(['A:10']);
});
