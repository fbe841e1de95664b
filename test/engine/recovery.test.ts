import { ToolError } from 'durable-ptc';
import { afterEach, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { atOnce, inTurn, linesOf, owed, pay, receipt } from '../support/bank.js';
import { bankJob, sharedHarness, until } from '../support/shared-harness.js';

const house = sharedHarness({
  jobs: [
    bankJob(),
    bankJob({ name: 'unthreaded', threads: false }),
    bankJob({ name: 'answers', output: z.object({ n: z.number() }) }),
  ],
});
afterEach(() => house.api.configure({ deadContainer: 'sse_error', resend: 'replay', isErrorRaises: false }));

/** Pays what is owed, so a script that saw its own payment in a repeated read would pay another amount. */
const SETTLE = `for invoice in 'AB':
    amount = int(await owed({'invoice': invoice}))
    print(await once({'invoice': invoice, 'amount': amount}))`;

async function expectSettled(run, bank, recoveries = 1) {
  expect(run).toMatchObject({ status: 'completed', recoveries, calls: { total: 4, failed: 0 }, effects: { done: 2 } });
  expect(linesOf(run)).toEqual([receipt('A', 100), receipt('B', 100)]);
  expect(bank.reads).toEqual(['A', 'B']);
  expect(bank.requests).toHaveLength(2);
  expect(await bank.paid()).toEqual(['A:100', 'B:100']);
}

/** Does something as the bank takes a payment, which is while the cell is paused. */
function whilePaying(bank, invoice, act) {
  bank.onPay = async (take, _, payment) => {
    if (payment.invoice === invoice) await act();
    return take();
  };
}

const killWhilePaying = (bank, invoice) => whilePaying(bank, invoice, house.api.killContainers);

describe('a dead container', () => {
  test.each(['sse_error', '404', '500', 'unavailable'])('that shows as %s costs no read and no write', async (form) => {
    const { bank, play } = house.scene();
    house.api.configure({ deadContainer: form });
    killWhilePaying(bank, 'B');

    await expectSettled(await play(SETTLE), bank);
  });

  test("is reported to Claude, with earlier cells' state, the lost code and the effects done", async () => {
    const { bank, heard, play } = house.scene();
    killWhilePaying(bank, 'B');
    const lost = `# \`\`\`\n${inTurn(pay('A', 10, 'transactional'), pay('B'))}`;
    const run = await play([{ code: 'rate = 3' }, { code: lost }, { code: "print('rate' in globals())" }]);

    const { lastUserText, cells } = heard.find((conversation) => conversation.lastUserText.includes('is gone'));
    expect(lastUserText).toContain('all variables, imports and files, those of earlier cells too');
    expect(lastUserText).toContain(`\`\`\`\`python\n${lost}\n\`\`\`\``);
    expect(lastUserText).toContain('Effects done so far: once: 1, transactional: 1.');
    expect(cells.map(({ code }) => code)).toEqual(['rate = 3']);
    expect(run).toMatchObject({ text: 'False\n', effects: { done: 2, reused: 2 } });
  });

  test("leaves the lost cell's reads as they were when Claude first runs an earlier cell's write again", async () => {
    const { bank, play } = house.scene();
    killWhilePaying(bank, 'A');
    const [first, second] = [inTurn(pay('Z')), inTurn(owed('A'), pay('A', 100), owed('Z'))];
    const run = await play(({ lastUserText }) => [
      { code: first },
      { code: lastUserText.includes('is gone') ? `${first}\n${second}` : second },
    ]);

    expect(linesOf(run)).toEqual([receipt('Z'), '100', receipt('A', 100), '90']);
    expect(bank.reads).toEqual(['A', 'Z']);
  });

  test('between two cells is reported too', async () => {
    const { bank, heard, play } = house.scene();
    bank.onRead = (answer) => house.api.killContainers().then(answer);
    const ask = { calls: [{ name: 'owed', input: { invoice: 'A' } }] };
    const run = await play([{ code: 'rate = 3' }, ask, { code: "print('rate' in globals())" }]);

    expect(run).toMatchObject({ status: 'completed', recoveries: 1, text: 'False\n' });
    expect(heard.at(-1).lastUserText).toContain('is gone');
    expect(bank.reads).toEqual(['A']);
  });

  test.each(['job', 'unthreaded'])('leaves the thinking before the cut valid (%s)', async (job) => {
    const { bank, heard, play } = house.scene();
    whilePaying(bank, 'B', house.api.killContainers);
    const script = [
      { thinking: 'First.', code: 'rate = 3' },
      { thinking: 'Second.', code: SETTLE },
    ];
    await expectSettled(await play(script, { job }), bank);

    const { messages } = heard.find(({ lastUserText }) => lastUserText.includes('is gone'));
    const types = messages[1].content.map(({ type }) => type);
    expect(types).toEqual(['thinking', 'server_tool_use', 'code_execution_tool_result']);
    expect(house.api.malformed).toEqual([]);
  });

  test('does not undo a direct call that came with the lost cell', async () => {
    const { bank, play } = house.scene();
    killWhilePaying(bank, 'B');
    const calls = [{ name: 'once', input: { invoice: 'A', amount: 10 } }];
    const run = await play([{ thinking: 'Both.', text: 'Paying.', calls, code: inTurn(pay('B')) }]);

    expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
    expect(await bank.paid()).toEqual(['A:10', 'B:10']);
  });

  test('takes with it an answer that the lost cell had handed in', async () => {
    const { bank, play } = house.scene();
    killWhilePaying(bank, 'A');
    const code = inTurn("submit_result({'n': 1})", pay('A'));
    const run = await play(
      ({ messages }) => (JSON.stringify(messages).includes('is gone') ? { text: 'No.' } : { code }),
      {
        job: 'answers',
      },
    );

    expect(run).toMatchObject({ status: 'failed', output: null, error: expect.stringContaining('submit_result') });
  });
});

describe('after a recovery', () => {
  test('each lost read answers one call, in recorded order, also when the container dies twice', async () => {
    const { bank, play } = house.scene();
    bank.onRead = () => bank.reads.length;
    bank.onPay = (take) => house.api.killContainers().then(take);
    const run = await play(inTurn(owed('A'), owed('A'), pay('A'), owed('A'), pay('B'), owed('A')));

    expect(linesOf(run)).toEqual(['1', '2', receipt('A'), '3', receipt('B'), '4']);
    expect(run).toMatchObject({ recoveries: 2, calls: { total: 6 } });
  });

  test('a call is matched whatever the order of its keys', async () => {
    const { bank, play } = house.scene();
    killWhilePaying(bank, 'A');
    const reordered = inTurn("once({'amount': 10.0, 'invoice': 'A'})");
    const run = await play(({ prompt }) => [{ code: prompt.includes('is gone') ? reordered : inTurn(pay('A')) }]);

    expect(run).toMatchObject({ status: 'completed', calls: { total: 1 }, effects: { done: 1, reused: 1 } });
  });

  test("a write's ToolError is repeated from the journal, and a failed read gets another chance", async () => {
    const { bank, play } = house.scene();
    bank.onRead = (answer) => (bank.requests.length === 0 ? Promise.reject(new Error('down')) : answer());
    bank.onPay = () => house.api.killContainers().then(() => Promise.reject(new ToolError('Closed.')));
    const run = await play(inTurn(owed('A'), pay('A')));

    expect(run).toMatchObject({ status: 'completed', text: '100\nError: Closed.\n' });
    expect(bank.requests).toHaveLength(1);
  });
});

test('a TimeoutError in a cell is recovered from, though the cell ends with return code 0', async () => {
  const { bank, heard, play } = house.scene();
  whilePaying(bank, 'B', () => house.api.advance('280s'));

  await expectSettled(await play(SETTLE), bank);
  expect(heard.at(-1).cells).toMatchObject([{ stderr: '' }]);
});

describe('a reply whose response was lost is sent again', () => {
  const RECOVERIES = [
    ['replay', 0],
    ['reject', 1],
    ['unavailable', 1],
    ['rerun', 1],
  ];

  describe.each(['job', 'unthreaded'])('(%s)', (job) => {
    test.each(RECOVERIES)('and nothing is done twice if the API answers with %s', async (resend, recoveries) => {
      const { bank, play } = house.scene();
      const { resends } = house.api.stats;
      house.api.configure({ resend });
      whilePaying(bank, 'A', () => house.api.inject({ type: 'lost' }));

      await expectSettled(await play(SETTLE, { job }), bank, recoveries);
      expect(house.api.stats.resends).toBeGreaterThan(resends);
    });
  });
});

test.each([false, true])(
  'an error reaches a script as text that is no JSON, if is_error raises: %s',
  async (isErrorRaises) => {
    const { bank, play } = house.scene();
    house.api.configure({ isErrorRaises });
    bank.onRead = () => Promise.reject(new ToolError('No such invoice.'));
    const run = await play(`import json
text = await ${owed('A')}
try: json.loads(text)
except ValueError: print(text)`);

    expect(run).toMatchObject({ status: 'completed', recoveries: 0, text: 'Error: No such invoice.\n' });
  },
);

test('three recoveries in a row that finish no new call fail the run, and a retry takes it up', async () => {
  const { bank, play } = house.scene();
  const fault = house.api.inject({ type: 'dead_container', times: Infinity });
  const run = await play(atOnce(pay('A'), owed('B')));
  fault.remove();
  expect(run).toMatchObject({ status: 'failed', recoveries: 3 });
  expect(run.error).toMatch(/^3 recoveries in a row finished no new call.*container was gone/);

  await house.client.retry(run.id);
  expect(linesOf(await house.client.wait(run.id))).toEqual([receipt('A'), '100']);
  expect([bank.requests.length, bank.reads.length]).toEqual([1, 1]);
});

test('recoveries that each finish a call do not fail the run', async () => {
  const { bank, play } = house.scene();
  bank.onPay = (take) => house.api.killContainers().then(take);
  const run = await play(inTurn(...['A', 'B', 'C', 'D'].map((invoice) => pay(invoice))));

  expect(run).toMatchObject({ status: 'completed', recoveries: 4, effects: { done: 4 } });
  expect(bank.requests).toHaveLength(4);
});

describe('a run that has stood still', () => {
  const code = inTurn(owed('A'), pay('A'), pay('B', 5000));

  test.each([
    ['50 minutes', '100', false],
    ['70 minutes', '90', true],
  ])('for %s reads %s, and is told if that is afresh', async (wait, amount, told) => {
    const { bank, heard, play } = house.scene();
    const { id } = await play(code);
    await house.age(id, wait);
    await house.client.approve(id);

    expect(linesOf(await house.client.wait(id))).toEqual([amount, receipt('A'), receipt('B', 5000)]);
    expect(heard.at(-1).lastUserText.includes('already reflects the effects done')).toBe(told);
    expect(bank.requests).toHaveLength(2);
  });

  test('in an outage of the API recovers, and reads afresh if the outage goes on for over an hour', async () => {
    const { bank, heard, start } = house.scene();
    let outage;
    whilePaying(bank, 'A', () => {
      outage = house.api.inject({ status: 529, times: Infinity });
    });
    const run = await start(inTurn(owed('A'), pay('A')));
    await until(() => outage?.hits > 0);
    await house.age(run.id, '5 minutes');
    await until(async () => (await house.client.status(run.id)).recoveries === 1);
    await house.age(run.id, '2 hours');
    // A request that is on its way was put together before the hours went by.
    const { hits } = outage;
    await until(() => outage.hits > hits);
    outage.remove();

    expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 1, text: `90\n${receipt('A')}\n` });
    expect(heard.at(-1).lastUserText).toContain('already reflects the effects done');
  });
});
