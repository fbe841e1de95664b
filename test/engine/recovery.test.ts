import { ToolError } from 'durable-ptc';
import { afterEach, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { inParallel, inSequence, linesOf, owed, pay, receipt } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';
import { waitUntil } from '../support/waiting.js';

const harness = sharedHarness({
  jobs: [
    bankJob(),
    bankJob({ name: 'unthreaded', threads: false }),
    bankJob({ name: 'answers', output: z.object({ n: z.number() }) }),
  ],
});
afterEach(() => harness.api.configure({ deadContainer: 'sse_error', resend: 'replay', isErrorRaises: false }));

/** Pays what is owed. If a recovery repeated a read, the script would see its own payment and pay a different amount. */
const PAY_WHAT_IS_OWED = `for invoice in 'AB':
    amount = int(await owed({'invoice': invoice}))
    print(await once({'invoice': invoice, 'amount': amount}))`;

async function expectPaidOnce(run, bank, recoveries = 1) {
  expect(run).toMatchObject({ status: 'completed', recoveries, calls: { total: 4, failed: 0 }, effects: { done: 2 } });
  expect(linesOf(run)).toEqual([receipt('A', 100), receipt('B', 100)]);
  expect(bank.reads).toEqual(['A', 'B']);
  expect(bank.requests).toHaveLength(2);
  expect(await bank.paid()).toEqual(['A:100', 'B:100']);
}

/** Runs `action` when the bank receives the invoice's payment, at which point the cell is paused. */
function whilePaying(bank, invoice, action) {
  bank.onPay = async (apply, _, payment) => {
    if (payment.invoice === invoice) await action();
    return apply();
  };
}

const killWhilePaying = (bank, invoice) => whilePaying(bank, invoice, harness.api.killContainers);

describe('a dead container', () => {
  test.each(['sse_error', '404', '500', 'unavailable'])(
    'that the API reports as %s repeats no read and no write',
    async (deadContainer) => {
      const { bank, runScript } = harness.scenario();
      harness.api.configure({ deadContainer });
      killWhilePaying(bank, 'B');

      await expectPaidOnce(await runScript(PAY_WHAT_IS_OWED), bank);
    },
  );

  test("is reported to Claude, with the loss of earlier cells' variables, the lost code and the effects done", async () => {
    const { bank, conversations, runScript } = harness.scenario();
    killWhilePaying(bank, 'B');
    const lost = `# \`\`\`\n${inSequence(pay('A', 10, 'transactional'), pay('B'))}`;
    const run = await runScript([{ code: 'rate = 3' }, { code: lost }, { code: "print('rate' in globals())" }]);

    const { lastUserText, cells } = conversations.find((conversation) => conversation.lastUserText.includes('is gone'));
    expect(lastUserText).toContain('all variables, imports and files, those of earlier cells too');
    expect(lastUserText).toContain(`\`\`\`\`python\n${lost}\n\`\`\`\``);
    expect(lastUserText).toContain('Writes that have succeeded so far: 1 call of once, 1 call of transactional.');
    expect(cells.map(({ code }) => code)).toEqual(['rate = 3']);
    expect(run).toMatchObject({ text: 'False\n', effects: { done: 2, reused: 2 } });
  });

  test("does not repeat the lost cell's reads, even if Claude first repeats an earlier cell's write", async () => {
    const { bank, runScript } = harness.scenario();
    killWhilePaying(bank, 'A');
    const [first, second] = [inSequence(pay('Z')), inSequence(owed('A'), pay('A', 100), owed('Z'))];
    const run = await runScript(({ lastUserText }) => [
      { code: first },
      { code: lastUserText.includes('is gone') ? `${first}\n${second}` : second },
    ]);

    expect(linesOf(run)).toEqual([receipt('Z'), '100', receipt('A', 100), '90']);
    expect(bank.reads).toEqual(['A', 'Z']);
  });

  test('is reported to Claude when it dies between two cells', async () => {
    const { bank, conversations, runScript } = harness.scenario();
    bank.onRead = (answer) => harness.api.killContainers().then(answer);
    const directCall = { calls: [{ name: 'owed', input: { invoice: 'A' } }] };
    const run = await runScript([{ code: 'rate = 3' }, directCall, { code: "print('rate' in globals())" }]);

    expect(run).toMatchObject({ status: 'completed', recoveries: 1, text: 'False\n' });
    expect(conversations.at(-1).lastUserText).toContain('is gone');
    expect(bank.reads).toEqual(['A']);
  });

  test.each(['job', 'unthreaded'])('leaves the thinking blocks before the lost cell valid (%s)', async (job) => {
    const { bank, conversations, runScript } = harness.scenario();
    whilePaying(bank, 'B', harness.api.killContainers);
    const script = [
      { thinking: 'First.', code: 'rate = 3' },
      { thinking: 'Second.', code: PAY_WHAT_IS_OWED },
    ];
    await expectPaidOnce(await runScript(script, { job }), bank);

    const { messages } = conversations.find(({ lastUserText }) => lastUserText.includes('is gone'));
    const types = messages[1].content.map(({ type }) => type);
    expect(types).toEqual(['thinking', 'server_tool_use', 'code_execution_tool_result']);
    expect(harness.api.malformed).toEqual([]);
  });

  test('does not undo a direct call that came with the lost cell', async () => {
    const { bank, runScript } = harness.scenario();
    killWhilePaying(bank, 'B');
    const calls = [{ name: 'once', input: { invoice: 'A', amount: 10 } }];
    const run = await runScript([{ thinking: 'Both.', text: 'Paying.', calls, code: inSequence(pay('B')) }]);

    expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
    expect(await bank.paid()).toEqual(['A:10', 'B:10']);
  });

  test('discards an output that the lost cell had submitted', async () => {
    const { bank, runScript } = harness.scenario();
    killWhilePaying(bank, 'A');
    const code = inSequence("submit_result({'n': 1})", pay('A'));
    const run = await runScript(
      ({ messages }) => (JSON.stringify(messages).includes('is gone') ? { text: 'No.' } : { code }),
      {
        job: 'answers',
      },
    );

    expect(run).toMatchObject({ status: 'failed', output: null, error: expect.stringContaining('submit_result') });
  });
});

describe('after a recovery', () => {
  test('each recorded read answers one repeated call, in order, even when the container dies twice', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = () => bank.reads.length;
    bank.onPay = (apply) => harness.api.killContainers().then(apply);
    const run = await runScript(inSequence(owed('A'), owed('A'), pay('A'), owed('A'), pay('B'), owed('A')));

    expect(linesOf(run)).toEqual(['1', '2', receipt('A'), '3', receipt('B'), '4']);
    expect(run).toMatchObject({ recoveries: 2, calls: { total: 6 } });
  });

  test('a call is matched whatever the order of its keys', async () => {
    const { bank, runScript } = harness.scenario();
    killWhilePaying(bank, 'A');
    const reordered = inSequence("once({'amount': 10.0, 'invoice': 'A'})");
    const run = await runScript(({ prompt }) => [
      { code: prompt.includes('is gone') ? reordered : inSequence(pay('A')) },
    ]);

    expect(run).toMatchObject({ status: 'completed', calls: { total: 1 }, effects: { done: 1, reused: 1 } });
  });

  test("a write's ToolError is replayed from the journal, and a failed read is retried", async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (answer) => (bank.requests.length === 0 ? Promise.reject(new Error('down')) : answer());
    bank.onPay = () => harness.api.killContainers().then(() => Promise.reject(new ToolError('Closed.')));
    const run = await runScript(inSequence(owed('A'), pay('A')));

    expect(run).toMatchObject({ status: 'incomplete', text: '100\nError: Closed.\n' });
    expect(bank.requests).toHaveLength(1);
  });
});

test('a TimeoutError in a cell starts a recovery, although the cell ends with return code 0', async () => {
  const { bank, conversations, runScript } = harness.scenario();
  whilePaying(bank, 'B', () => harness.api.advance('280s'));

  await expectPaidOnce(await runScript(PAY_WHAT_IS_OWED), bank);
  expect(conversations.at(-1).cells).toMatchObject([{ stderr: '' }]);
});

describe('a reply whose response was lost is sent again', () => {
  const RECOVERIES_BY_API_BEHAVIOUR = [
    ['replay', 0],
    ['reject', 1],
    ['unavailable', 1],
    ['rerun', 1],
  ];

  describe.each(['job', 'unthreaded'])('(%s)', (job) => {
    test.each(RECOVERIES_BY_API_BEHAVIOUR)(
      'and nothing is done twice if the API answers with %s',
      async (resend, recoveries) => {
        const { bank, runScript } = harness.scenario();
        const { resends } = harness.api.stats;
        harness.api.configure({ resend });
        whilePaying(bank, 'A', () => harness.api.inject({ type: 'lost' }));

        await expectPaidOnce(await runScript(PAY_WHAT_IS_OWED, { job }), bank, recoveries);
        expect(harness.api.stats.resends).toBeGreaterThan(resends);
      },
    );
  });
});

test.each([false, true])(
  'a script receives an error as text that is not JSON, whether or not is_error raises (%s)',
  async (isErrorRaises) => {
    const { bank, runScript } = harness.scenario();
    harness.api.configure({ isErrorRaises });
    bank.onRead = () => Promise.reject(new ToolError('No such invoice.'));
    const run = await runScript(`import json
text = await ${owed('A')}
try: json.loads(text)
except ValueError: print(text)`);

    expect(run).toMatchObject({ status: 'completed', recoveries: 0, text: 'Error: No such invoice.\n' });
  },
);

test('three recoveries in a row that finish no new call fail the run, and a retry continues it', async () => {
  const { bank, runScript } = harness.scenario();
  const fault = harness.api.inject({ type: 'dead_container', times: Infinity });
  const run = await runScript(inParallel(pay('A'), owed('B')));
  fault.remove();
  expect(run).toMatchObject({ status: 'failed', recoveries: 3 });
  expect(run.error).toMatch(/^3 recoveries in a row finished no new call.*container was gone/);

  await harness.client.retry(run.id);
  expect(linesOf(await harness.client.wait(run.id))).toEqual([receipt('A'), '100']);
  expect([bank.requests.length, bank.reads.length]).toEqual([1, 1]);
});

test('recoveries that each finish a call do not fail the run', async () => {
  const { bank, runScript } = harness.scenario();
  bank.onPay = (apply) => harness.api.killContainers().then(apply);
  const run = await runScript(inSequence(...['A', 'B', 'C', 'D'].map((invoice) => pay(invoice))));

  expect(run).toMatchObject({ status: 'completed', recoveries: 4, effects: { done: 4 } });
  expect(bank.requests).toHaveLength(4);
});

describe('a run that has made no progress', () => {
  const code = inSequence(owed('A'), pay('A'), pay('B', 5000));

  test.each([
    ['50 minutes', '100', false],
    ['70 minutes', '90', true],
  ])('for %s reads %s, and Claude is told only if the read was repeated', async (idleTime, amount, isTold) => {
    const { bank, conversations, runScript } = harness.scenario();
    const { id } = await runScript(code);
    await harness.backdate(id, idleTime);
    await harness.client.approve(id);

    expect(linesOf(await harness.client.wait(id))).toEqual([amount, receipt('A'), receipt('B', 5000)]);
    expect(conversations.at(-1).lastUserText.includes('already reflects the writes done')).toBe(isTold);
    expect(bank.requests).toHaveLength(2);
  });

  test('because the API is down recovers, and repeats its reads if the outage lasts over an hour', async () => {
    const { bank, conversations, startScript } = harness.scenario();
    let outage;
    whilePaying(bank, 'A', () => {
      outage = harness.api.inject({ status: 529, times: Infinity });
    });
    const run = await startScript(inSequence(owed('A'), pay('A')));
    await waitUntil(() => outage?.hits > 0);
    await harness.backdate(run.id, '5 minutes');
    await waitUntil(async () => (await harness.client.status(run.id)).recoveries === 1);
    await harness.backdate(run.id, '2 hours');
    // A request that is already in flight was built before the run was backdated, so wait for the next one.
    const { hits } = outage;
    await waitUntil(() => outage.hits > hits);
    outage.remove();

    expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 1, text: `90\n${receipt('A')}\n` });
    expect(conversations.at(-1).lastUserText).toContain('already reflects the writes done');
  });
});
