import { ToolError } from 'durable-ptc';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { saveScript } from '../pinning/scripts.js';
import { BANK_TOOLS, inSequence, owed, owedTool, pay } from '../support/bank.js';
import { bankJob, localJob, sharedHarness } from '../support/shared-harness.js';
import { killContainerOf, lastUserText } from './payment-runs.js';

const jobsFor = (execution) => [
  bankJob({ name: execution, execution, tools: [...BANK_TOOLS, owedTool('approved_read', { approval: true })] }),
  bankJob({ name: `${execution}-answers`, execution, output: z.object({ n: z.number() }) }),
  bankJob({ name: `${execution}-short`, execution, limits: { turns: 2 } }),
];
const harness = sharedHarness({
  jobs: [...jobsFor('hosted'), ...jobsFor('local'), localJob({ name: 'pinned', onPinnedFailure: 'claude' })],
});

const retriedScenarios = new Set();

const CLAIM = { text: 'All paid.' };
const FLOOD = "print('x' * 300_000)";

const payAll = (count, from = 0) =>
  `for n in range(${from}, ${count}):\n    await once({'invoice': f'I{n}', 'amount': 10})`;
const payAtOnce = (count) =>
  `import asyncio\nawait asyncio.gather(*[once({'invoice': f'I{n}', 'amount': 10}) for n in range(${count})])`;
const PAY_N = "once({'invoice': f'I{n}', 'amount': 10})";
const RAISE_HALFWAY = `for n in range(4):\n    assert n < 2\n    await ${PAY_N}`;
const RAISE_FIRST = `rows = missing\n${payAll(4)}`;
const NO_AWAIT = `for n in range(4):\n    ${PAY_N}`;
const PAY_ONE = `import asyncio\nasync def one(n):\n    await ${owed('A')}\n    await ${PAY_N}`;
const PAY_SOME = `async def main():\n    for n in range(4):\n        assert n < 2\n        await ${PAY_N}`;
const GATHER_LIST = `calls = [${PAY_N} for n in range(4)]\nawait aio.gather(*calls)`;
const payments = (count) => Array.from({ length: count }, (_, n) => `I${n}:10`).sort();

/** Starts a run whose model takes the `turns` in order, and then claims success. A retry makes it run `onRetry`. */
async function start(scenario, job, turns, onRetry?, options?) {
  const remaining = [...turns];
  const messages = [];
  const model = (conversation) => {
    const message = lastUserText(conversation);
    if (message) messages.push(message);
    if (onRetry && retriedScenarios.has(scenario)) return retriedScenarios.delete(scenario) && { code: onRetry };
    const turn = remaining.shift() ?? CLAIM;
    return typeof turn === 'string' ? { code: turn } : turn;
  };
  const run = await scenario.runScript(model, { job, ...options });
  return { run, messages, reminders: () => messages.filter((text) => text.includes('before its end')).length };
}

async function retry(scenario, run) {
  retriedScenarios.add(scenario);
  await harness.client.retry(run.id);
  return harness.client.wait(run.id);
}

describe.concurrent.for(['hosted', 'local'])('a %s run', (job) => {
  /** Runs `code`, and loses the cell after it. A local cell is lost if its replay after an approval takes another path. */
  async function loseCell(scenario, code, laterTurns, onRetry?) {
    if (job === 'hosted') {
      scenario.bank.onRead = async (answer, { runId }, invoice) => {
        if (invoice === 'last') await killContainerOf(harness, runId);
        return answer();
      };
      return start(scenario, job, [`${code}\nawait ${owed('last')}`, ...laterTurns], onRetry);
    }
    const noise = "await owed({'invoice': open('/dev/urandom', 'rb').read(8).hex()})";
    const lostCode = `${noise}\n${code}\nawait approved_read({'invoice': 'last'})`;
    const started = await start(scenario, job, [lostCode, ...laterTurns], onRetry);
    await harness.client.approve(started.run.id);
    return { ...started, run: await harness.client.wait(started.run.id) };
  }

  test('is incomplete if a payment is refused and Claude then pays another invoice', async () => {
    const scenario = harness.scenario();
    const turns = [inSequence(pay('A'), pay('B', "'ten'")), inSequence(pay('Q'))];
    const { run, reminders } = await start(scenario, job, turns, inSequence(pay('A'), pay('B'), pay('Q')));
    expect(run).toMatchObject({ status: 'incomplete', failures: [{ tool: 'once' }] });
    expect(reminders()).toBe(0);

    expect(await retry(scenario, run)).toMatchObject({ status: 'completed', failures: [] });
    expect(await scenario.bank.paid()).toEqual(['A:10', 'B:10', 'Q:10']);
  });

  test.for([
    ['answers without running it again', []],
    ['runs other code', ["print('Paid.')"]],
    ['repeats only its first payment', [payAll(1)]],
  ])('is incomplete if a cell is lost after 3 of 6 payments, and Claude %s', async ([, laterTurns]) => {
    const scenario = harness.scenario();
    const { run, reminders } = await loseCell(scenario, payAll(3), laterTurns, payAll(6));
    expect(run).toMatchObject({ status: 'incomplete', recoveries: 1, error: expect.stringContaining('was lost') });
    expect([reminders(), await scenario.bank.paid()]).toEqual([1, payments(3)]);

    expect(await retry(scenario, run)).toMatchObject({ status: 'completed', error: null });
    expect(await scenario.bank.paid()).toEqual(payments(6));
  });

  test('is incomplete if a cell is lost before its first payment, and no later cell makes a call', async () => {
    const { run } = await loseCell(harness.scenario(), 'pass', ["print('Paid.')"]);
    expect(run).toMatchObject({ status: 'incomplete', error: expect.stringContaining('was lost') });
  });

  test('completes after one reminder if Claude makes only the payments that a lost cell had left', async () => {
    const scenario = harness.scenario();
    const { run, reminders } = await loseCell(scenario, payAll(3), [payAll(6, 3)]);
    expect([run.status, reminders(), await scenario.bank.paid()]).toEqual(['completed', 1, payments(6)]);
  });

  // The emulator's `cellError` does not run the cell, so the hosted payments come from the cell before it.
  const killed =
    job === 'local'
      ? [`${payAtOnce(14)}\n${FLOOD}`]
      : [payAtOnce(14), { code: 'pass', cellError: 'execution_time_exceeded' }];

  test.for([
    ['failed with an error', [`${payAtOnce(14)}\n1 / 0`]],
    ['was stopped', killed],
  ])('is incomplete if its last cell %s after 14 of 50 payments', async ([reason, turns]) => {
    const scenario = harness.scenario();
    const { run, reminders, messages } = await start(scenario, job, turns, payAtOnce(50));
    expect(run).toMatchObject({ status: 'incomplete', text: 'All paid.', error: expect.stringContaining(reason) });
    expect([reminders(), await scenario.bank.paid()]).toEqual([1, payments(14)]);
    await expect(scenario.startScript('pass', { job, after: run.id })).rejects.toThrow('is incomplete');

    expect(await retry(scenario, run)).toMatchObject({ status: 'completed', error: null });
    expect(messages.at(-1)).toContain(reason);
    expect(await scenario.bank.paid()).toEqual(payments(50));
  });

  test('completes if Claude finishes the work after the reminder', async () => {
    const scenario = harness.scenario();
    const { run, reminders } = await start(scenario, job, [`${payAll(2)}\n1 / 0`, CLAIM, payAll(4)]);
    expect([run.status, reminders(), await scenario.bank.paid()]).toEqual(['completed', 1, payments(4)]);
  });

  test.for([
    ['after its payments', `${payAll(2)}\n1 / 0`, 1],
    ['after only reading', `await ${owed('A')}\n1 / 0`, 0],
  ])('completes if a cell raised %s, and a later cell succeeded', async ([, code, expectedReminders]) => {
    const { run, reminders } = await start(harness.scenario(), job, [code, 'print(1)']);
    expect([run.status, reminders()]).toEqual(['completed', expectedReminders]);
  });

  test.for([
    ['never awaits its payments', [NO_AWAIT], 'did not await'],
    ['never awaits its payments, twice', [NO_AWAIT, NO_AWAIT], 'did not await'],
    ['never awaits its payments, nor does an edited copy', [NO_AWAIT, `${NO_AWAIT}\npass`], 'did not await'],
    [
      'leaves tasks running',
      [`${PAY_ONE}\ntask = asyncio.create_task(one(0))\nawait asyncio.sleep(0)`],
      'did not await',
    ],
    ['raises between payments', [RAISE_HALFWAY], 'failed with an error'],
    ['raises before its first payment', [RAISE_FIRST], 'failed with an error'],
    ['raises in the input of its payment', ["await once({'invoice': missing})"], 'failed with an error'],
    ['has a syntax error', [`x = = 1\n${payAll(4)}`], 'failed with an error'],
    ["raises in an earlier cell's function", [PAY_SOME, 'await main()'], 'failed with an error'],
    ['raises before it calls a function that pays', [PAY_ONE, '1 / 0\nawait one(0)'], 'failed with an error'],
    [
      'is killed',
      [job === 'local' ? `import os\nos._exit(9)\n${payAll(4)}` : { ...killed[1], code: payAll(4) }],
      'was stopped before',
    ],
  ])('is incomplete if a cell %s, and the next only prints', async ([, turns, reason]) => {
    const { run, reminders } = await start(harness.scenario(), job, [...turns, 'print(1)']);
    expect([run.status, run.error, reminders()]).toEqual(['incomplete', expect.stringContaining(reason), 1]);
  });

  test.for([
    ['awaits the payments that it had not', [NO_AWAIT, payAll(4)], 0, 4],
    ['fixes a cell that raised between payments', [RAISE_HALFWAY, payAll(4)], 0, 4],
    ['fixes a cell, which then finds nothing to pay', [RAISE_FIRST, payAll(0)], 0, 0],
    ['makes only the remaining payments', [RAISE_HALFWAY, payAll(4, 2)], 1, 4],
    ['fixes a cell that left a list of calls behind', [GATHER_LIST, `import asyncio as aio\n${GATHER_LIST}`], 1, 4],
    [
      'prints after a function paid and then raised',
      [`${PAY_SOME.replace('n < 2', 'True')}\n    1 / 0\nawait main()`, 'print(1)'],
      1,
      4,
    ],
  ])('completes if Claude %s', async ([, turns, expectedReminders, paid]) => {
    const scenario = harness.scenario();
    const { run, reminders } = await start(scenario, job, turns);
    expect([run.status, reminders(), await scenario.bank.paid()]).toEqual([
      'completed',
      expectedReminders,
      payments(paid),
    ]);
  });

  test('is incomplete if a script ignores a declined payment, and a retry asks the tool again', async () => {
    const scenario = harness.scenario();
    scenario.bank.onPay = (apply, _, { invoice }) =>
      invoice === 'I1' ? Promise.reject(new ToolError('No funds.')) : apply();
    const { run } = await start(scenario, job, [payAll(3)], payAll(3));
    expect(run).toMatchObject({
      status: 'incomplete',
      failures: [{ tool: 'once' }],
      declinedCalls: [{ message: 'No funds.' }],
    });

    scenario.bank.onPay = (apply) => apply();
    expect(await retry(scenario, run)).toMatchObject({ status: 'completed', failures: [], declinedCalls: [] });
    expect(await scenario.bank.paid()).toEqual(payments(3));
  });

  test('completes if the tool marks its answer as expected', async () => {
    const scenario = harness.scenario();
    scenario.bank.onPay = () => Promise.reject(new ToolError('Already settled.', { expected: true }));
    expect((await start(scenario, job, [payAll(1)])).run).toMatchObject({
      status: 'completed',
      calls: { declined: 1 },
    });
  });

  test('reminds Claude of an unfinished cell and of a missing answer in one message', async () => {
    const turns = ['1 / 0', CLAIM, "await submit_result({'n': 1})"];
    const { run, messages } = await start(harness.scenario(), `${job}-answers`, turns);
    expect(run).toMatchObject({ status: 'completed', output: { n: 1 } });
    expect(messages.slice(1)).toEqual([expect.stringMatching(/before its end.*submit_result/s)]);
  });

  test('with no turn left for a reminder is incomplete, and names the limit', async () => {
    const scenario = harness.scenario();
    // A hosted cell's calls end a response, so both kinds of run use two turns.
    const { run, reminders } = await start(scenario, `${job}-short`, [`${payAll(1)}\n1 / 0`]);
    expect(run).toMatchObject({
      status: 'incomplete',
      error: expect.stringMatching(/failed with an error.*limits.turns/),
    });
    expect(reminders()).toBe(0);
  });
});

test.concurrent.for([
  ['is incomplete if Claude only claims success', [], 'incomplete', 1],
  ['completes if Claude does the work', [payAll(4)], 'completed', 0],
])('a run whose pinned script breaks halfway %s', async ([, turns, status, expectedReminders]) => {
  const pinned = saveScript(`print(job_input)\n${payAll(2)}\n1 / 0`);
  const { run, reminders } = await start(harness.scenario(), 'pinned', turns, undefined, { pinned });
  expect([run.status, reminders()]).toEqual([status, expectedReminders]);
});

test.concurrent.for([
  ['fails', 'local', 'failed'],
  ['falls back to Claude', 'pinned', 'incomplete'],
])('a run whose pinned script never awaits its payments %s', async ([, job, status]) => {
  const pinned = saveScript(`print(job_input)\n${NO_AWAIT}`);
  const { run, messages } = await start(harness.scenario(), job, [], undefined, { pinned });
  expect([run.status, messages[0] ?? run.error]).toEqual([status, expect.stringContaining('did not await')]);
});

test('a run that format 1 left waiting, with no record of unfinished cells, is reminded of a later one', async () => {
  const scenario = harness.scenario();
  const { run, reminders } = await start(scenario, 'local', [`await ${pay('A', 5000)}\n1 / 0`]);
  const [{ position }] = await harness.sql(
    'select position from durable_ptc._entries where run_id = $1 order by n desc limit 1',
    [run.id],
  );
  // Until a cell is unfinished, a position has only the fields of format 1.
  expect(Object.keys(position).filter((field) => /unfinished|OfCell/i.test(field))).toEqual([]);

  await harness.client.approve(run.id);
  expect([(await harness.client.wait(run.id)).status, reminders()]).toEqual(['incomplete', 1]);
});
