import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { BANK_TOOLS, inParallel, inSequence, linesOf, owed, owedTool, pay, payTool, receipt } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';
import { createGate, waitUntil } from '../support/waiting.js';

const tools = [...BANK_TOOLS, owedTool('one_attempt', { attempts: 1 })];
/** Returns one job for each limit, named after that limit. */
const jobsWithLimits = (limits) =>
  Object.entries(limits).map(([name, max]) => bankJob({ name, limits: { [name]: max } }));
const jobs = [bankJob({ tools }), bankJob({ name: 'local', execution: 'local', tools })];
const harness = sharedHarness({ jobs: [...jobs, ...jobsWithLimits({ calls: 3, turns: 2, duration: '1h' })] });

const failRead = () => Promise.reject(new Error('password=hunter2'));

async function retryAndWait(id) {
  await harness.client.retry(id);
  return harness.waitUntilIdle(id);
}

/** Simulates the passing of time for the duration limit, whether the run is running or is waiting for a person. */
function elapse(id, interval) {
  const assignments = 'overtime_at = overtime_at - $2::interval, waiting_since = waiting_since - $2::interval';
  return harness.sql(`update durable_ptc._runs set ${assignments} where id = $1`, [id, interval]);
}

describe.concurrent('a run with a failed call', () => {
  test("is incomplete even if the script ignores the failure, and Claude never sees the exception's text", async () => {
    const { bank, conversations, runScript } = harness.scenario();
    bank.onRead = failRead;
    const run = await runScript([{ code: inSequence(owed('A')) }, { text: 'All is well.' }]);

    expect(run).toMatchObject({ status: 'incomplete', text: 'All is well.', calls: { total: 1, failed: 1 } });
    expect(run.failures).toEqual([{ call: `${run.id}#1`, tool: 'owed', error: 'password=hunter2' }]);
    expect(conversations.at(-1).stdout).toBe(`Error: owed threw an exception. Reference: ${run.id}#1\n`);
    expect(bank.reads).toHaveLength(3);
  });

  test.each([
    ['A', 'completed'],
    ['B', 'incomplete'],
  ])('is completed only if the same call succeeds later (A fails, %s succeeds: %s)', async (invoice, status) => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (answer) => (bank.reads.length === 1 ? failRead() : answer());

    expect((await runScript(inSequence(owed('A', 'one_attempt'), owed(invoice, 'one_attempt')))).status).toBe(status);
  });

  const [wrong, right] = ["owed({'invoice': 7})", owed('A')];
  test.each([
    ['a later cell calls the tool correctly', [[wrong], [right]], 'completed'],
    ['only the same cell calls it correctly', [[wrong, right]], 'incomplete'],
    ['only an earlier cell called it correctly', [[right], [wrong]], 'incomplete'],
    ['the later cell has a refused call too', [[wrong], [right, wrong]], 'incomplete'],
  ])('is completed after a refusal only if a later cell corrects it (%s)', async (_, cells, status) => {
    const { conversations, runScript } = harness.scenario();
    const run = await runScript(cells.map((calls) => ({ code: inSequence(...calls) })));

    expect(run.status).toBe(status);
    expect(JSON.stringify(conversations.at(-1).cells)).toContain('does not fit its schema');
  });

  test.each([
    ['an unknown tool', 'wire', {}, 'There is no tool named wire'],
    ['a wrong type', 'once', { invoice: 'A', amount: '10' }, 'does not fit its schema'],
    ['an integer that has lost digits', 'once', { invoice: 'A', amount: 2 ** 60 }, 'Send it as text'],
  ])('is incomplete when a direct call has %s', async (_, name, input, message) => {
    const { bank, runScript } = harness.scenario();
    const run = await runScript([{ calls: [{ name, input }] }]);

    expect(run).toMatchObject({ status: 'incomplete', failures: [{ error: expect.stringContaining(message) }] });
    expect(bank.requests).toEqual([]);
  });
});

describe.concurrent('a retry', () => {
  test.each(['job', 'local'])('repeats only the failed call, and no write (%s)', async (job) => {
    const { bank, conversations, runScript } = harness.scenario();
    bank.onRead = (answer, _, invoice) => (invoice === 'B' ? failRead() : answer());
    const code = `for invoice in 'ABC':
    amount = await one_attempt({'invoice': invoice})
    if not amount.startswith('Error:'): await once({'invoice': invoice, 'amount': int(amount)})
print(await ${owed('total')})`;
    const { id, status } = await runScript([{ code: inSequence(pay('Z')) }, { code }], { job });
    expect(status).toBe('incomplete');
    bank.onRead = async (answer, _, invoice) => (invoice === 'total' ? (await bank.paid()).length : answer());

    // C's read is answered from the journal. The total is read again, because B has been paid since the first read.
    expect(await retryAndWait(id)).toMatchObject({ status: 'completed', text: '4\n', error: null, failures: [] });
    expect(bank.reads).toEqual(['A', 'B', 'C', 'total', 'B', 'total']);
    expect(bank.requests).toHaveLength(4);
    expect(conversations.at(-1).lastUserText).toContain('- one_attempt {"invoice":"B"}');
  });

  test('stays incomplete if Claude does not make the failed call again', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = failRead;
    const { id } = await runScript(({ prompt }) =>
      prompt.includes('resuming it') ? [] : [{ code: inSequence(owed('A', 'one_attempt')) }],
    );

    expect(await retryAndWait(id)).toMatchObject({ status: 'incomplete', calls: { failed: 1 } });
  });

  test('continues after a response that was cut off', async () => {
    const { bank, runScript } = harness.scenario();
    const { id, error } = await runScript(({ lastUserText }) =>
      lastUserText.includes('resuming it')
        ? { text: 'Paid.' }
        : [{ code: inSequence(pay('A')) }, { text: 'Pa', stopReason: 'max_tokens' }],
    );

    expect(error).toContain('Raise params.max_tokens');
    expect(await retryAndWait(id)).toMatchObject({ status: 'completed', text: 'Paid.' });
    expect(bank.requests).toHaveLength(1);
    await expect(harness.client.retry(id)).rejects.toThrow('nothing to retry');
  });
});

describe.concurrent('the duration limit', () => {
  test('interrupts a read, and lets a started write finish', async () => {
    const { bank, startScript } = harness.scenario();
    const gate = createGate();
    bank.onPay = (apply) => gate.opened.then(apply);
    bank.onRead = (_, { signal }) => new Promise(() => signal.addEventListener('abort', gate.open));
    const run = await startScript(`${inParallel(owed('A'), pay('A'))}\n${inSequence(pay('B'))}`, { job: 'duration' });
    await waitUntil(() => bank.reads.length > 0 && bank.requests.length > 0);
    await elapse(run.id, '61 minutes');

    expect(await run.wait()).toMatchObject({ status: 'failed', error: expect.stringContaining('limits.duration') });
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('does not count time spent waiting for a person', async () => {
    const { id } = await harness.scenario().runScript(inSequence(pay('A', 5000)), { job: 'duration' });
    await elapse(id, '3 weeks');
    await harness.client.approve(id);

    expect((await harness.client.wait(id)).status).toBe('completed');
  });
});

test('the limits on calls and turns stop a run, and a retry continues it once they are raised', async () => {
  const { bank, runScript } = harness.scenario();
  const payments = (invoices) => [...invoices].map((invoice) => pay(invoice));
  const cells = payments('VWX').map((call) => ({ code: inSequence(call) }));
  const runs = await Promise.all([
    runScript(inSequence(...payments('ABCDE')), { job: 'calls' }),
    runScript(cells, { job: 'turns' }),
  ]);
  expect(runs).toMatchObject([
    { status: 'failed', error: 'The run asked for more than 3 calls. To go on, raise limits.calls and retry.' },
    { status: 'failed', error: 'Claude used all of its 2 turns. To go on, raise limits.turns and retry.' },
  ]);
  expect(await bank.paid()).toEqual(['A:10', 'B:10', 'C:10', 'V:10']);

  await harness.restartWorker({ jobs: [...jobs, ...jobsWithLimits({ calls: 5, turns: 9 })] });
  for (const { id } of runs) expect((await retryAndWait(id)).status).toBe('completed');
  expect(bank.requests).toHaveLength(8);
});

describe('a run fails, with advice on what to change, when its transcript exceeds', () => {
  const advice = /Have tools return less, have scripts print less/;

  test('the request limit', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = () => 'x'.repeat(11_000_000);
    const run = await runScript(inParallel(owed('A'), owed('B'), owed('C')));

    expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(advice) });
    expect(run.error).toContain('request limit is 32 MB');
  });

  test("the model's context window", async ({ onTestFinished }) => {
    harness.api.configure({ contextWindow: 10_000 });
    onTestFinished(() => harness.api.configure({ contextWindow: 1_000_000 }));
    const run = await harness.scenario().runScript("print('x' * 100_000)");

    expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(advice) });
  });
});

test('a run continues after a deployment, but never calls a tool that was changed or removed', async () => {
  const { bank, conversations, runScript } = harness.scenario();
  const kinds = ['once', 'idempotent', 'transactional'];
  const runs = await Promise.all(kinds.map((kind) => runScript(inSequence(pay(kind, 5000, kind)))));
  const reworded = payTool('once', 'once', { description: 'Settles an invoice.' });
  const inCents = payTool('idempotent', 'idempotent', { input: z.object({ invoice: z.string(), amount: z.int() }) });
  await harness.restartWorker({
    jobs: [bankJob({ model: 'claude-sonnet-5', system: 'New.', tools: [reworded, inCents] })],
  });
  for (const { id } of runs) await harness.client.approve(id);

  expect(await Promise.all(runs.map(({ id }) => harness.client.wait(id)))).toMatchObject([
    { status: 'completed' },
    { status: 'failed', error: expect.stringContaining('"idempotent" of job "job" has another schema or effect') },
    { status: 'failed', error: expect.stringContaining('"transactional" of job "job" is missing') },
  ]);
  expect(await bank.paid()).toEqual(['once:5000']);
  expect(conversations.at(-1).system).toBe('');

  await harness.restartWorker();
  for (const index of [1, 2])
    expect(linesOf(await retryAndWait(runs[index].id))).toEqual([receipt(kinds[index], 5000)]);
  expect(bank.requests).toHaveLength(3);
});
