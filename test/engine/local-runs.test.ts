import { expect, test } from 'vitest';
import { z } from 'zod';
import { cellTurns, saveScript } from '../pinning/scripts.js';
import { inSequence, linesOf, owed, pay, receipt, WRITE_EFFECTS } from '../support/bank.js';
import { jobWith, testHarness } from '../support/harness.js';
import { killSandboxes, listSandboxes } from '../support/sandbox-processes.js';
import { localJob, sharedHarness } from '../support/shared-harness.js';
import { toolResultsOf } from '../support/tools.js';
import { createGate, waitUntil } from '../support/waiting.js';

const harness = sharedHarness({
  jobs: [localJob(), localJob({ name: 'answering', output: z.object({ owed: z.number() }) })],
});

test('variables persist between cells, only printed output is sent to the API, and no thread is used', async () => {
  const { bank, conversations, runScript } = harness.scenario();
  bank.onRead = () => 'secret 100';
  const before = harness.api.requests.length;
  const run = await runScript(cellTurns(`row = await ${owed('a')}`, 'print(row.split()[1], job_input, as_of)'), {
    asOf: new Date('2026-03-01T00:00:00Z'),
  });

  expect(run).toMatchObject({ status: 'completed', rounds: 3, text: `100 ${run.id} 2026-03-01T00:00:00.000Z\n` });
  expect(JSON.stringify(conversations.at(-1).messages)).not.toContain('secret');
  expect(harness.api.requests.slice(before).map(({ thread }) => thread ?? 'none')).toEqual(['none', 'none', 'none']);
  await waitUntil(() => listSandboxes().length === 0);
});

test('Claude gets a traceback of its own code, and can continue after it', async () => {
  const { conversations, runScript } = harness.scenario();
  const run = await runScript(
    cellTurns(`total = int(await ${owed('a')})\nprint('so far')\ntotal / 0`, "await submit_result({'owed': total})"),
    { job: 'answering' },
  );

  expect(run).toMatchObject({ status: 'completed', output: { owed: 100 } });
  const [{ content, is_error }] = toolResultsOf(conversations.at(-1));
  expect(is_error).toBe(true);
  expect(JSON.stringify(content)).toMatch(/so far.*<cell 1>.*line 3.*total \/ 0.*ZeroDivisionError/);
  expect(JSON.stringify(content)).not.toContain('driver');
});

test('invalid Unicode output, and a cell with no code, are reported to Claude in a valid request', async () => {
  const { conversations, runScript } = harness.scenario();
  const run = await runScript([
    { code: String.raw`print('a\0b\ud800c')` },
    { calls: [{ name: 'run_python', input: {} }] },
    { code: 'pass' },
  ]);

  expect(run.status).toBe('completed');
  const [invalidText, noCode] = toolResultsOf(conversations.at(-1)).map(({ content }) => JSON.stringify(content));
  expect(invalidText).toContain('a\\u0000b\ufffdc');
  expect(noCode).toContain('takes one argument');
});

test.for(WRITE_EFFECTS)('a write that is %s happens once, as it does in a hosted run', async (effect) => {
  const { bank, runScript } = harness.scenario();
  const first = await runScript(inSequence(pay('a', 10, effect), pay('a', 10, effect)));
  const second = await runScript(inSequence(pay('a', 10, effect)));

  expect([...linesOf(first), ...linesOf(second)]).toEqual(Array(3).fill(receipt('a')));
  expect(second.effects).toEqual({ done: 0, reused: 1 });
  expect(await bank.paid()).toEqual(['a:10']);
});

test('a run keeps no process while it waits for a person, and is replayed with the same time and random values', async () => {
  const { bank, conversations, runScript } = harness.scenario();
  const waiting = await runScript(
    cellTurns(
      `import random, time, uuid\nmark = f'{random.random()} {uuid.uuid4()} {time.time()}'\nprint(mark, object(), await ${owed('a')})`,
      `await owed({'invoice': mark})\nprint(await ${pay('a', 5000)})\nprint(mark)`,
    ),
  );
  expect(waiting.status).toBe('waiting');
  await waitUntil(() => listSandboxes().length === 0);

  await harness.client.approve(waiting.id);
  const run = await harness.client.wait(waiting.id);
  expect(run).toMatchObject({ status: 'completed', rounds: 3, recoveries: 0 });
  expect(linesOf(run)).toEqual([receipt('a', 5000), bank.reads[1]]);
  expect([bank.reads.length, conversations.length]).toEqual([2, 3]);
});

const READ_URANDOM = "noise = open('/dev/urandom', 'rb').read(8).hex()";

test.for([
  ['makes a different call', `${READ_URANDOM}\nawait owed({'invoice': noise})`],
  ['prints different output', `${READ_URANDOM}\nprint(noise)`],
])('a replay that %s falls back to recovery, and pays once', async ([, code]) => {
  const { bank, conversations, runScript } = harness.scenario();
  const { id } = await runScript(cellTurns(code, inSequence(pay('a'), pay('b', 5000))));
  await harness.client.approve(id);

  const run = await harness.client.wait(id);
  expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
  expect(linesOf(run)).toEqual([receipt('a'), receipt('b', 5000)]);
  expect(await bank.paid()).toEqual(['a:10', 'b:5000']);
  expect(conversations.at(-1).lastUserText).toContain('Run it again');
});

test('a process that is killed between steps is rebuilt, and Claude is not told', async () => {
  const { bank, startScript } = harness.scenario();
  const gate = createGate();
  bank.onRead = (answer) => gate.opened.then(answer);
  const run = await startScript(cellTurns('n = 1', `print(n + int(await ${owed('a')}))`));
  await waitUntil(() => bank.reads.length === 1);
  killSandboxes('SIGKILL');
  gate.open();

  expect(await run.wait()).toMatchObject({ text: '101\n', rounds: 3, recoveries: 0, calls: { total: 1 } });
});

test('a pinned script that is killed in the middle of a step, as by a service manager, is rebuilt', async () => {
  const { bank, startScript } = harness.scenario();
  const pinned = saveScript(`print(job_input, await ${pay('a')})\nimport time\ntime.sleep(1)`);
  const run = await startScript([], { pinned });
  await waitUntil(async () => (await harness.client.status(run.id)).effects.done === 1);
  killSandboxes('SIGTERM');

  expect(await run.wait()).toMatchObject({ status: 'completed', recoveries: 0 });
  expect(await bank.paid()).toEqual(['a:10']);
});

test('if no sandbox can start, a run fails before any request to the API, and the error names the fix', async () => {
  const config = { jobs: [jobWith({ execution: 'local' })], sandbox: { command: ['no-such-launcher', 'python3'] } };
  const { client, api } = await testHarness(config, { model: cellTurns('print(1)') });

  const run = await client.run('job');
  expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(/no-such-launcher.*sandbox\.command/s) });
  expect(api.requests).toEqual([]);
});
