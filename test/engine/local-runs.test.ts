import { expect, test } from 'vitest';
import { z } from 'zod';
import { cells, saved } from '../pinning/scripts.js';
import { gate, inTurn, linesOf, owed, pay, receipt, WRITES } from '../support/bank.js';
import { jobWith, testHarness } from '../support/harness.js';
import { killSandboxes, sandboxesOf } from '../support/sandbox-processes.js';
import { bankJob, sharedHarness, until } from '../support/shared-harness.js';

const local = (fields = {}) => bankJob({ execution: 'local', ...fields });
const house = sharedHarness({
  jobs: [
    local(),
    local({ name: 'few-calls', limits: { calls: 3 } }),
    local({ name: 'brief', limits: { duration: '2s' } }),
    local({ name: 'answering', output: z.object({ owed: z.number() }) }),
  ],
  sandbox: { concurrency: 3, limits: { memoryMb: 256, outputKb: 16 } },
});
const resultsIn = ({ messages }) =>
  messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');

test('variables last from cell to cell, and only what a cell prints goes to the API, on no thread', async () => {
  const { bank, heard, play } = house.scene();
  bank.onRead = () => 'secret 100';
  const before = house.api.requests.length;
  const run = await play(cells(`row = await ${owed('a')}`, 'print(row.split()[1], job_input, as_of)'), {
    asOf: new Date('2026-03-01T00:00:00Z'),
  });

  expect(run).toMatchObject({ status: 'completed', rounds: 3, text: `100 ${run.id} 2026-03-01T00:00:00.000Z\n` });
  expect(JSON.stringify(heard.at(-1).messages)).not.toContain('secret');
  expect(house.api.requests.slice(before).map(({ thread }) => thread ?? 'none')).toEqual(['none', 'none', 'none']);
  await until(() => sandboxesOf().length === 0);
});

test('Claude gets a traceback of its own code, and can go on from it', async () => {
  const { heard, play } = house.scene();
  const run = await play(
    cells(`total = int(await ${owed('a')})\nprint('so far')\ntotal / 0`, "await submit_result({'owed': total})"),
    { job: 'answering' },
  );

  expect(run).toMatchObject({ status: 'completed', output: { owed: 100 } });
  const [{ content, is_error }] = resultsIn(heard.at(-1));
  expect(is_error).toBe(true);
  expect(JSON.stringify(content)).toMatch(/so far.*<cell 1>.*line 3.*total \/ 0.*ZeroDivisionError/);
  expect(JSON.stringify(content)).not.toContain('driver');
});

test('output that is no proper text, and a cell with no code, reach Claude in a valid request', async () => {
  const { heard, play } = house.scene();
  const run = await play([{ code: String.raw`print('a\0b\ud800c')` }, { calls: [{ name: 'run_python', input: {} }] }]);

  expect(run.status).toBe('completed');
  const [odd, empty] = resultsIn(heard.at(-1)).map(({ content }) => JSON.stringify(content));
  expect(odd).toContain('a\\u0000b\ufffdc');
  expect(empty).toContain('takes one argument');
});

test.for(WRITES)('a write that is %s goes through the same ledger', async (effect) => {
  const { bank, play } = house.scene();
  const first = await play(inTurn(pay('a', 10, effect), pay('a', 10, effect)));
  const second = await play(inTurn(pay('a', 10, effect)));

  expect([...linesOf(first), ...linesOf(second)]).toEqual(Array(3).fill(receipt('a')));
  expect(second.effects).toEqual({ done: 0, reused: 1 });
  expect(await bank.paid()).toEqual(['a:10']);
});

test('a run that waits for a person holds no process, and goes on by replay with its clock and its chance', async () => {
  const { bank, heard, play } = house.scene();
  const waiting = await play(
    cells(
      `import random, time, uuid\nmark = f'{random.random()} {uuid.uuid4()} {time.time()}'\nprint(mark, object(), await ${owed('a')})`,
      `await owed({'invoice': mark})\nprint(await ${pay('a', 5000)})\nprint(mark)`,
    ),
  );
  expect(waiting.status).toBe('waiting');
  await until(() => sandboxesOf().length === 0);

  await house.client.approve(waiting.id);
  const run = await house.client.wait(waiting.id);
  expect(run).toMatchObject({ status: 'completed', rounds: 3, recoveries: 0 });
  expect(linesOf(run)).toEqual([receipt('a', 5000), bank.reads[1]]);
  expect([bank.reads.length, heard.length]).toEqual([2, 3]);
});

const NOISE = "noise = open('/dev/urandom', 'rb').read(8).hex()";

test.for([
  ['asks for something else', `${NOISE}\nawait owed({'invoice': noise})`],
  ['prints something else', `${NOISE}\nprint(noise)`],
])('a replay that %s falls back to recovery, and pays once', async ([, code]) => {
  const { bank, heard, play } = house.scene();
  const { id } = await play(cells(code, inTurn(pay('a'), pay('b', 5000))));
  await house.client.approve(id);

  const run = await house.client.wait(id);
  expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
  expect(linesOf(run)).toEqual([receipt('a'), receipt('b', 5000)]);
  expect(await bank.paid()).toEqual(['a:10', 'b:5000']);
  expect(heard.at(-1).lastUserText).toContain('Run it again');
});

test('a process that something kills between steps is rebuilt, and Claude never hears of it', async () => {
  const { bank, start } = house.scene();
  const held = gate();
  bank.onRead = (answer) => held.opened.then(answer);
  const run = await start(cells('n = 1', `print(n + int(await ${owed('a')}))`));
  await until(() => bank.reads.length === 1);
  killSandboxes('SIGKILL');
  held.open();

  expect(await run.wait()).toMatchObject({ text: '101\n', rounds: 3, recoveries: 0, calls: { total: 1 } });
});

test('a pinned script that is killed in the middle of a step, as a service manager would, is rebuilt too', async () => {
  const { bank, start } = house.scene();
  const pinned = saved(`print(job_input, await ${pay('a')})\nimport time\ntime.sleep(1)`);
  const run = await start([], { pinned });
  await until(async () => (await house.client.status(run.id)).effects.done === 1);
  killSandboxes('SIGTERM');

  expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 0 });
  expect(await bank.paid()).toEqual(['a:10']);
});

test.for([
  ['runaway memory', 'x = []\nwhile True: x.append(bytes(10**7))', 'over 256 MB of memory'],
  ['a flood of output', "while True: print('x' * 100)", 'over 16 KB of output'],
  ['a kill that comes every time', 'import os\nos.kill(os.getpid(), 9)', 'ended by SIGKILL'],
  ['a crash', 'import os\nos._exit(7)', 'exited with status 7'],
])('%s is explained to Claude, who goes on in a new process', async ([, code, reason]) => {
  const { heard, play } = house.scene();
  const run = await play(cells('kept = 1', code, `print('kept' in globals(), await ${owed('a')})`));

  expect(run).toMatchObject({ status: 'completed', text: 'False 100\n' });
  expect(JSON.stringify(resultsIn(heard.at(-1))[1])).toMatch(new RegExp(`${reason}.*All variables are gone`));
});

test('an endless loop is stopped at its limit, and the worker goes on', async () => {
  const config = { jobs: [jobWith({ execution: 'local' })], sandbox: { limits: { cellSeconds: 0.5 } } };
  const { client } = await testHarness(config, { model: cells('while True: pass') });
  for (const run of [await client.run('job'), await client.run('job')]) {
    expect(run).toMatchObject({ status: 'completed', text: expect.stringContaining('sandbox.limits.cellSeconds') });
  }
});

test("the job's limits, and a cancellation, end a cell that would go on for ever", async () => {
  const { bank, start } = house.scene();
  const spin = `await ${owed('spin')}\nwhile True: pass`;
  const runs = await Promise.all([
    start(`while True: await ${owed('a')}`, { job: 'few-calls' }),
    start('while True: pass', { job: 'brief' }),
    start(spin),
  ]);
  await until(() => bank.reads.includes('spin'));
  await house.client.cancel(runs[2].id);

  expect(await Promise.all(runs.map((run) => run.wait()))).toMatchObject([
    { status: 'failed', error: expect.stringContaining('limits.calls') },
    { status: 'failed', error: expect.stringContaining('limits.duration') },
    { status: 'cancelled' },
  ]);
  expect(bank.reads.filter((invoice) => invoice === 'a')).toHaveLength(3);
  await until(() => sandboxesOf().length === 0);
});

test('more runs than the worker has processes for take turns, even if each waits for all the others', async () => {
  const { bank, start } = house.scene();
  const all = gate();
  let most = 0;
  bank.onRead = (answer) => {
    most = Math.max(most, sandboxesOf().length);
    if (bank.reads.length === 7) all.open();
    return all.opened.then(answer);
  };
  const runs = await Promise.all(Array.from({ length: 7 }, (_, n) => start(`n = ${n}\nprint(n, await ${owed('a')})`)));

  for (const [n, run] of runs.entries()) expect(await run.wait()).toMatchObject({ text: `${n} 100\n`, recoveries: 0 });
  expect(bank.reads).toHaveLength(7);
  expect(most).toBeGreaterThan(0);
  expect(most).toBeLessThanOrEqual(3);
});

test('where no sandbox starts, a run is refused with the fix before anything is spent', async () => {
  const config = { jobs: [jobWith({ execution: 'local' })], sandbox: { command: ['no-such-launcher', 'python3'] } };
  const { client, api } = await testHarness(config, { model: cells('print(1)') });

  const run = await client.run('job');
  expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(/no-such-launcher.*sandbox\.command/s) });
  expect(api.requests).toEqual([]);
});
