import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { atOnce, gate, inTurn, linesOf, owed, owedTool, pay, payTool, receipt } from '../support/bank.js';
import { bankJob, sharedHarness, TOOLS, until } from '../support/shared-harness.js';

const tools = [...TOOLS, owedTool('frail', { attempts: 1 })];
const limited = (limits) => Object.entries(limits).map(([name, most]) => bankJob({ name, limits: { [name]: most } }));
const jobs = [bankJob({ tools }), bankJob({ name: 'local', execution: 'local', tools })];
const house = sharedHarness({ jobs: [...jobs, ...limited({ calls: 3, turns: 2, duration: '1h' })] });

const down = () => Promise.reject(new Error('password=hunter2'));

async function retried(id) {
  await house.client.retry(id);
  return house.rest(id);
}

/** Moves the run's clock on, whether it is running or stopped for a person. */
function spend(id, interval) {
  const moved = 'overtime_at = overtime_at - $2::interval, waiting_since = waiting_since - $2::interval';
  return house.sql(`update durable_ptc._runs set ${moved} where id = $1`, [id, interval]);
}

describe.concurrent('a run is incomplete', () => {
  test('when a script swallows a failed call, whose text stays in the journal', async () => {
    const { bank, heard, play } = house.scene();
    bank.onRead = down;
    const run = await play([{ code: inTurn(owed('A')) }, { text: 'All is well.' }]);

    expect(run).toMatchObject({ status: 'incomplete', text: 'All is well.', calls: { total: 1, failed: 1 } });
    expect(run.failures).toEqual([{ call: `${run.id}#1`, tool: 'owed', error: 'password=hunter2' }]);
    expect(heard.at(-1).stdout).toBe(`Error: owed threw an exception. Reference: ${run.id}#1\n`);
    expect(bank.reads).toHaveLength(3);
  });

  test.each([
    ['A', 'completed'],
    ['B', 'incomplete'],
  ])('unless the same call succeeds later: A and then %s is %s', async (invoice, status) => {
    const { bank, play } = house.scene();
    bank.onRead = (answer) => (bank.reads.length === 1 ? down() : answer());

    expect((await play(inTurn(owed('A', 'frail'), owed(invoice, 'frail')))).status).toBe(status);
  });

  const [wrong, right] = ["owed({'invoice': 7})", owed('A')];
  test.each([
    ['a later cell calls the tool well', [[wrong], [right]], 'completed'],
    ['only the same cell does', [[wrong, right]], 'incomplete'],
    ['only an earlier cell did', [[right], [wrong]], 'incomplete'],
    ['the later cell is refused too', [[wrong], [right, wrong]], 'incomplete'],
  ])('or not after a refusal, when %s', async (_, cells, status) => {
    const { heard, play } = house.scene();
    const run = await play(cells.map((calls) => ({ code: inTurn(...calls) })));

    expect(run.status).toBe(status);
    expect(JSON.stringify(heard.at(-1).cells)).toContain('does not fit its schema');
  });

  test.each([
    ['an unknown tool', 'wire', {}, 'There is no tool named wire'],
    ['a wrong type', 'once', { invoice: 'A', amount: '10' }, 'does not fit its schema'],
    ['an integer that has lost digits', 'once', { invoice: 'A', amount: 2 ** 60 }, 'Send it as text'],
  ])('when a direct call has %s', async (_, name, input, message) => {
    const { bank, play } = house.scene();
    const run = await play([{ calls: [{ name, input }] }]);

    expect(run).toMatchObject({ status: 'incomplete', failures: [{ error: expect.stringContaining(message) }] });
    expect(bank.requests).toEqual([]);
  });
});

describe.concurrent('a retry', () => {
  test.each(['job', 'local'])('makes only the failed call again, and repeats no effect (%s)', async (job) => {
    const { bank, heard, play } = house.scene();
    bank.onRead = (answer, _, invoice) => (invoice === 'B' ? down() : answer());
    const code = `for invoice in 'ABC':
    amount = await frail({'invoice': invoice})
    if not amount.startswith('Error:'): await once({'invoice': invoice, 'amount': int(amount)})
print(await ${owed('total')})`;
    const { id, status } = await play([{ code: inTurn(pay('Z')) }, { code }], { job });
    expect(status).toBe('incomplete');
    bank.onRead = async (answer, _, invoice) => (invoice === 'total' ? (await bank.paid()).length : answer());

    // C is read as it was before its payment, and the total afresh, since B has been paid meanwhile.
    expect(await retried(id)).toMatchObject({ status: 'completed', text: '4\n', error: null, failures: [] });
    expect(bank.reads).toEqual(['A', 'B', 'C', 'total', 'B', 'total']);
    expect(bank.requests).toHaveLength(4);
    expect(heard.at(-1).lastUserText).toContain('- frail {"invoice":"B"}');
  });

  test('stays incomplete if Claude does not make the failed call again', async () => {
    const { bank, play } = house.scene();
    bank.onRead = down;
    const { id } = await play(({ prompt }) =>
      prompt.includes('taken up') ? [] : [{ code: inTurn(owed('A', 'frail')) }],
    );

    expect(await retried(id)).toMatchObject({ status: 'incomplete', calls: { failed: 1 } });
  });

  test('goes on after a response that was cut off', async () => {
    const { bank, play } = house.scene();
    const { id, error } = await play(({ lastUserText }) =>
      lastUserText.includes('taken up')
        ? { text: 'Paid.' }
        : [{ code: inTurn(pay('A')) }, { text: 'Pa', stopReason: 'max_tokens' }],
    );

    expect(error).toContain('Raise params.max_tokens');
    expect(await retried(id)).toMatchObject({ status: 'completed', text: 'Paid.' });
    expect(bank.requests).toHaveLength(1);
    await expect(house.client.retry(id)).rejects.toThrow('nothing to retry');
  });
});

describe.concurrent('the duration limit', () => {
  test('interrupts a read, and lets a started write finish', async () => {
    const { bank, start } = house.scene();
    const slow = gate();
    bank.onPay = (take) => slow.opened.then(take);
    bank.onRead = (_, { signal }) => new Promise(() => signal.addEventListener('abort', slow.open));
    const run = await start(`${atOnce(owed('A'), pay('A'))}\n${inTurn(pay('B'))}`, { job: 'duration' });
    await until(() => bank.reads.length > 0 && bank.requests.length > 0);
    await spend(run.id, '61 minutes');

    expect(await run.wait()).toMatchObject({ status: 'failed', error: expect.stringContaining('limits.duration') });
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('does not count the wait for a person', async () => {
    const { id } = await house.scene().play(inTurn(pay('A', 5000)), { job: 'duration' });
    await spend(id, '3 weeks');
    await house.client.approve(id);

    expect((await house.client.wait(id)).status).toBe('completed');
  });
});

test('the limits on calls and turns stop a runaway, and once they are raised a retry goes on', async () => {
  const { bank, play } = house.scene();
  const payments = (invoices) => [...invoices].map((invoice) => pay(invoice));
  const cells = payments('VWX').map((call) => ({ code: inTurn(call) }));
  const runs = await Promise.all([play(inTurn(...payments('ABCDE')), { job: 'calls' }), play(cells, { job: 'turns' })]);
  expect(runs).toMatchObject([
    { status: 'failed', error: 'The run asked for more than 3 calls. To go on, raise limits.calls and retry.' },
    { status: 'failed', error: 'Claude used all of its 2 turns. To go on, raise limits.turns and retry.' },
  ]);
  expect(await bank.paid()).toEqual(['A:10', 'B:10', 'C:10', 'V:10']);

  await house.deploy({ jobs: [...jobs, ...limited({ calls: 5, turns: 9 })] });
  for (const { id } of runs) expect((await retried(id)).status).toBe('completed');
  expect(bank.requests).toHaveLength(8);
});

describe('a transcript ends the run, and says what to change, when it outgrows', () => {
  const advice = /Have tools return less, have scripts print less/;

  test('the request limit', async () => {
    const { bank, play } = house.scene();
    bank.onRead = () => 'x'.repeat(11_000_000);
    const run = await play(atOnce(owed('A'), owed('B'), owed('C')));

    expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(advice) });
    expect(run.error).toContain('request limit is 32 MB');
  });

  test('the context', async ({ onTestFinished }) => {
    house.api.configure({ contextWindow: 10_000 });
    onTestFinished(() => house.api.configure({ contextWindow: 1_000_000 }));
    const run = await house.scene().play("print('x' * 100_000)");

    expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(advice) });
  });
});

test('after a deploy a run goes on, but never calls a tool that has changed or gone', async () => {
  const { bank, heard, play } = house.scene();
  const kinds = ['once', 'idempotent', 'transactional'];
  const runs = await Promise.all(kinds.map((kind) => play(inTurn(pay(kind, 5000, kind)))));
  const reworded = payTool('once', 'once', { description: 'Settles an invoice.' });
  const inCents = payTool('idempotent', 'idempotent', { input: z.object({ invoice: z.string(), amount: z.int() }) });
  await house.deploy({ jobs: [bankJob({ model: 'claude-sonnet-5', system: 'New.', tools: [reworded, inCents] })] });
  for (const { id } of runs) await house.client.approve(id);

  expect(await Promise.all(runs.map(({ id }) => house.client.wait(id)))).toMatchObject([
    { status: 'completed' },
    { status: 'failed', error: expect.stringContaining('"idempotent" of job "job" has another schema or effect') },
    { status: 'failed', error: expect.stringContaining('"transactional" of job "job" is missing') },
  ]);
  expect(await bank.paid()).toEqual(['once:5000']);
  expect(heard.at(-1).system).toBe('');

  await house.deploy();
  for (const kind of [1, 2]) expect(linesOf(await retried(runs[kind].id))).toEqual([receipt(kinds[kind], 5000)]);
  expect(bank.requests).toHaveLength(3);
});
