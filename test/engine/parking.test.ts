import { afterEach, describe, expect, test } from 'vitest';
import { atOnce, gate, inTurn, linesOf, owed, owedTool, pay, receipt } from '../support/bank.js';
import { bankJob, sharedHarness, TOOLS, until } from '../support/shared-harness.js';

const tools = [
  ...TOOLS,
  owedTool('report', { longRunning: true, timeout: '6h', attempts: 1 }),
  owedTool('single', { concurrency: 1, attempts: 1 }),
  owedTool('paced', { ratePerSecond: 10 }),
  owedTool('dogged', { timeout: '200ms', attempts: 1000 }),
];
const house = sharedHarness({ jobs: [bankJob({ tools })] });

// A pause's deadline is 30 s before its container expires, so a short life brings it as near as a test likes.
const deadlineIn = (seconds) => house.api.configure({ containerTtl: (30 + seconds) * 1000 });
const LONG_PAST = -20;
const restore = () => house.api.configure({ containerTtl: '300s' });
afterEach(restore);

const isParked = async (id) => (await house.client.status(id)).progress.msLeft === 0;
const continuationsSince = (count) => house.api.requests.slice(count).filter(({ continuation }) => continuation);

describe('a run parks', () => {
  test('for a long-running tool, asks the API nothing meanwhile, and runs the tool once', async () => {
    const { bank, start } = house.scene();
    const slow = gate();
    bank.onRead = (answer, _, invoice) => (invoice === 'A' ? slow.opened.then(answer) : answer());
    const before = house.api.requests.length;
    deadlineIn(LONG_PAST);
    const run = await start(atOnce(owed('A', 'report'), owed('B'), pay('C')));
    await until(() => bank.reads.length === 2 && bank.requests.length === 1);
    expect(await isParked(run.id)).toBe(true);
    expect(house.api.requests).toHaveLength(before + 1);
    restore();
    slow.open();

    expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 1, text: `100\n100\n${receipt('C')}\n` });
    expect([bank.reads.length, bank.requests.length]).toEqual([2, 1]);
    expect(continuationsSince(before)).toHaveLength(1);
  });

  test('for a throttled fan-out, and no call is told that it failed', async () => {
    const { bank, play } = house.scene();
    const invoices = [...'ABCDEFGHIJKL'];
    bank.onRead = (answer) => {
      restore();
      return answer();
    };
    deadlineIn(LONG_PAST);
    const run = await play(atOnce(...invoices.map((invoice) => owed(invoice, 'paced'))));

    expect(run).toMatchObject({ status: 'completed', recoveries: 1, calls: { total: 12, failed: 0 } });
    expect(linesOf(run)).toEqual(Array(12).fill('100'));
    expect(bank.reads.toSorted()).toEqual(invoices);
  });

  test('for hours, and keeps the reads of a fan-out that never stood still', async () => {
    const { bank, heard, play } = house.scene();
    bank.onRead = (answer, { runId }) => house.age(runId, '40 minutes').then(answer);
    const run = await play(atOnce(...[...'ABC'].map((invoice) => owed(invoice, 'single'))));

    expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
    expect(bank.reads).toHaveLength(3);
    expect(heard.at(-1).lastUserText).not.toContain('afresh');
  });

  test('for hours, and then runs afresh every read but the long-running one', async () => {
    const { bank, play } = house.scene();
    bank.onRead = (answer, { runId }, invoice) =>
      invoice === 'B' ? house.age(runId, '5 hours').then(answer) : answer();
    const run = await play(inTurn(owed('A'), owed('B', 'report')));

    expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
    expect(bank.reads).toEqual(['A', 'B', 'A']);
  });

  test.each([
    ['report', 1],
    ['single', 2],
  ])('for a read that fails slowly (%s), and ends incomplete instead of parking for ever', async (tool, times) => {
    const { bank, play } = house.scene();
    bank.onRead = (_, { runId }) => house.age(runId, '10 minutes').then(() => Promise.reject(new Error('down')));
    const run = await play(inTurn(owed('A', tool)));

    expect(run).toMatchObject({ status: 'incomplete', recoveries: times, calls: { total: 1, failed: 1 } });
    expect(run.failures).toMatchObject([{ tool, error: 'down' }]);
    expect(bank.reads).toHaveLength(times);
  });
});

describe('at the deadline', () => {
  test('reads that hang or fail are answered with their error, and the container lives on', async () => {
    const { bank, play } = house.scene();
    bank.onRead = (answer, _, invoice) => {
      restore();
      if (invoice === 'B') throw new Error('password=hunter2');
      return invoice === 'A' ? new Promise(() => {}) : answer();
    };
    deadlineIn(3);
    const code = atOnce(owed('A', 'dogged'), owed('B', 'dogged'), owed('C'));
    const run = await play([{ code: `rate = 3\n${code}\nprint(rate)` }]);

    expect(run).toMatchObject({ status: 'incomplete', recoveries: 0, calls: { total: 3, failed: 2 } });
    expect(linesOf(run)).toEqual([
      expect.stringMatching(/^Error: dogged timed out\. Reference: \S+#\d$/),
      expect.stringMatching(/^Error: dogged threw an exception\. Reference: \S+#\d$/),
      '100',
      '3',
    ]);
  });

  test('a failing read is not given up while a write of its pause is open', async () => {
    const { bank, start } = house.scene();
    const slow = gate();
    let down = true;
    bank.onPay = (take) => slow.opened.then(take);
    bank.onRead = (answer) => (down ? Promise.reject(new Error('down')) : answer());
    deadlineIn(1);
    const run = await start(atOnce(owed('A', 'dogged'), pay('B')));
    await until(async () => bank.reads.length > 0 && (await isParked(run.id)));
    restore();
    const tried = bank.reads.length;
    await until(() => bank.reads.length > tried);
    down = false;
    await until(async () => (await house.client.status(run.id)).progress.calls.done === 1);
    slow.open();

    expect(await run.wait()).toMatchObject({ status: 'completed', text: `100\n${receipt('B')}\n` });
  });
});

test('a run outlives an outage of its worker past the deadline', async () => {
  const { bank, start } = house.scene();
  let stopped;
  bank.onPay = (take) => {
    stopped ??= house.stopWorker();
    return take();
  };
  const run = await start(inTurn(owed('A'), pay('A'), pay('B')));
  await until(() => bank.requests.length > 0);
  await stopped;
  await house.age(run.id, '10 minutes');
  house.api.advance('10m');
  await house.deploy();

  expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 1, effects: { done: 2 } });
  expect([bank.reads.length, bank.requests.length]).toEqual([1, 2]);
});
