import { afterEach, describe, expect, test } from 'vitest';
import { BANK_TOOLS, inParallel, inSequence, linesOf, owed, owedTool, pay, receipt } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';
import { createGate, waitUntil } from '../support/waiting.js';

const tools = [
  ...BANK_TOOLS,
  owedTool('long_running', { longRunning: true, timeout: '6h', attempts: 1 }),
  owedTool('one_at_a_time', { concurrency: 1, attempts: 1 }),
  owedTool('rate_limited', { ratePerSecond: 10 }),
  owedTool('many_attempts', { timeout: '200ms', attempts: 1000 }),
];
const harness = sharedHarness({ jobs: [bankJob({ tools })] });

// A pause's deadline is 30 s before its container expires, so the container's lifetime sets the deadline.
const setDeadlineInSeconds = (seconds) => harness.api.configure({ containerTtl: (30 + seconds) * 1000 });
const ALREADY_PAST = -20;
const restoreDeadline = () => harness.api.configure({ containerTtl: '300s' });
afterEach(restoreDeadline);

const isParked = async (id) => (await harness.client.status(id)).progress.msLeft === 0;
const continuationsSince = (count) => harness.api.requests.slice(count).filter(({ continuation }) => continuation);

describe('a run parks', () => {
  test('for a long-running tool, sends no request while it is parked, and runs the tool once', async () => {
    const { bank, startScript } = harness.scenario();
    const gate = createGate();
    bank.onRead = (answer, _, invoice) => (invoice === 'A' ? gate.opened.then(answer) : answer());
    const before = harness.api.requests.length;
    setDeadlineInSeconds(ALREADY_PAST);
    const run = await startScript(inParallel(owed('A', 'long_running'), owed('B'), pay('C')));
    await waitUntil(() => bank.reads.length === 2 && bank.requests.length === 1);
    expect(await isParked(run.id)).toBe(true);
    expect(harness.api.requests).toHaveLength(before + 1);
    restoreDeadline();
    gate.open();

    expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 1, text: `100\n100\n${receipt('C')}\n` });
    expect([bank.reads.length, bank.requests.length]).toEqual([2, 1]);
    expect(continuationsSince(before)).toHaveLength(1);
  });

  test('for many rate-limited calls, and none of them fails', async () => {
    const { bank, runScript } = harness.scenario();
    const invoices = [...'ABCDEFGHIJKL'];
    bank.onRead = (answer) => {
      restoreDeadline();
      return answer();
    };
    setDeadlineInSeconds(ALREADY_PAST);
    const run = await runScript(inParallel(...invoices.map((invoice) => owed(invoice, 'rate_limited'))));

    expect(run).toMatchObject({ status: 'completed', recoveries: 1, calls: { total: 12, failed: 0 } });
    expect(linesOf(run)).toEqual(Array(12).fill('100'));
    expect(bank.reads.toSorted()).toEqual(invoices);
  });

  test('for hours, and reuses its reads if a call finished at least once an hour', async () => {
    const { bank, conversations, runScript } = harness.scenario();
    bank.onRead = (answer, { runId }) => harness.backdate(runId, '40 minutes').then(answer);
    const run = await runScript(inParallel(...[...'ABC'].map((invoice) => owed(invoice, 'one_at_a_time'))));

    expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
    expect(bank.reads).toHaveLength(3);
    expect(conversations.at(-1).lastUserText).not.toContain('afresh');
  });

  test('for hours with no progress, and then repeats every read except the long-running one', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (answer, { runId }, invoice) =>
      invoice === 'B' ? harness.backdate(runId, '5 hours').then(answer) : answer();
    const run = await runScript(inSequence(owed('A'), owed('B', 'long_running')));

    expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
    expect(bank.reads).toEqual(['A', 'B', 'A']);
  });

  test.each([
    ['long_running', 1],
    ['one_at_a_time', 2],
  ])('for a read that fails slowly (%s), and ends incomplete instead of parking forever', async (tool, times) => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (_, { runId }) => harness.backdate(runId, '10 minutes').then(() => Promise.reject(new Error('down')));
    const run = await runScript(inSequence(owed('A', tool)));

    expect(run).toMatchObject({ status: 'incomplete', recoveries: times, calls: { total: 1, failed: 1 } });
    expect(run.failures).toMatchObject([{ tool, error: 'down' }]);
    expect(bank.reads).toHaveLength(times);
  });
});

describe('at the deadline', () => {
  test('reads that hang or fail are answered with their error, and the container is kept', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (answer, _, invoice) => {
      restoreDeadline();
      if (invoice === 'B') throw new Error('password=hunter2');
      return invoice === 'A' ? new Promise(() => {}) : answer();
    };
    setDeadlineInSeconds(3);
    const code = inParallel(owed('A', 'many_attempts'), owed('B', 'many_attempts'), owed('C'));
    const run = await runScript([{ code: `rate = 3\n${code}\nprint(rate)` }]);

    expect(run).toMatchObject({ status: 'incomplete', recoveries: 0, calls: { total: 3, failed: 2 } });
    expect(linesOf(run)).toEqual([
      expect.stringMatching(/^Error: many_attempts timed out\. Reference: \S+#\d$/),
      expect.stringMatching(/^Error: many_attempts threw an exception\. Reference: \S+#\d$/),
      '100',
      '3',
    ]);
  });

  test('a failing read is still retried while a write in the same pause is running', async () => {
    const { bank, startScript } = harness.scenario();
    const gate = createGate();
    let isDown = true;
    bank.onPay = (apply) => gate.opened.then(apply);
    bank.onRead = (answer) => (isDown ? Promise.reject(new Error('down')) : answer());
    setDeadlineInSeconds(1);
    const run = await startScript(inParallel(owed('A', 'many_attempts'), pay('B')));
    await waitUntil(async () => bank.reads.length > 0 && (await isParked(run.id)));
    restoreDeadline();
    const readsSoFar = bank.reads.length;
    await waitUntil(() => bank.reads.length > readsSoFar);
    isDown = false;
    await waitUntil(async () => (await harness.client.status(run.id)).progress.calls.done === 1);
    gate.open();

    expect(await run.wait()).toMatchObject({ status: 'completed', text: `100\n${receipt('B')}\n` });
  });
});

test('a run completes after its worker was down until past the deadline', async () => {
  const { bank, startScript } = harness.scenario();
  let stopped;
  bank.onPay = (apply) => {
    stopped ??= harness.stopWorkers();
    return apply();
  };
  const run = await startScript(inSequence(owed('A'), pay('A'), pay('B')));
  await waitUntil(() => bank.requests.length > 0);
  await stopped;
  await harness.backdate(run.id, '10 minutes');
  harness.api.advance('10m');
  await harness.restartWorker();

  expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 1, effects: { done: 2 } });
  expect([bank.reads.length, bank.requests.length]).toEqual([1, 2]);
});
