import { expect, test } from 'vitest';
import { cellTurns } from '../pinning/scripts.js';
import { owed } from '../support/bank.js';
import { jobWith, testHarness } from '../support/harness.js';
import { listSandboxes } from '../support/sandbox-processes.js';
import { localJob, sharedHarness } from '../support/shared-harness.js';
import { toolResultsOf } from '../support/tools.js';
import { createGate, waitUntil } from '../support/waiting.js';

const harness = sharedHarness({
  jobs: [
    localJob(),
    localJob({ name: 'few-calls', limits: { calls: 3 } }),
    localJob({ name: 'short-duration', limits: { duration: '2s' } }),
  ],
  sandbox: { concurrency: 3, limits: { memoryMb: 256, outputKb: 16 } },
});

test.for([
  ['runaway memory', 'x = []\nwhile True: x.append(bytes(10**7))', 'over 256 MB of memory'],
  ['a flood of output', "while True: print('x' * 100)", 'over 16 KB of output'],
  ['a process that is killed on every attempt', 'import os\nos.kill(os.getpid(), 9)', 'ended by SIGKILL'],
  ['a crash', 'import os\nos._exit(7)', 'exited with status 7'],
])('%s is explained to Claude, and the next cell runs in a new process', async ([, code, reason]) => {
  const { conversations, runScript } = harness.scenario();
  const run = await runScript(cellTurns('kept = 1', code, `print('kept' in globals(), await ${owed('a')})`));

  expect(run).toMatchObject({ status: 'completed', text: 'False 100\n' });
  expect(JSON.stringify(toolResultsOf(conversations.at(-1))[1])).toMatch(
    new RegExp(`${reason}.*All variables are gone`),
  );
});

test('an endless loop is stopped at its limit, and the worker can still run jobs', async () => {
  const config = { jobs: [jobWith({ execution: 'local' })], sandbox: { limits: { cellSeconds: 0.5 } } };
  const { client } = await testHarness(config, { model: cellTurns('while True: pass') });
  for (const run of [await client.run('job'), await client.run('job')]) {
    expect(run).toMatchObject({ status: 'incomplete', text: expect.stringContaining('sandbox.limits.cellSeconds') });
  }
});

test("the job's limits, and a cancellation, end a cell that would run forever", async () => {
  const { bank, startScript } = harness.scenario();
  const spin = `await ${owed('spin')}\nwhile True: pass`;
  const runs = await Promise.all([
    startScript(`while True: await ${owed('a')}`, { job: 'few-calls' }),
    startScript('while True: pass', { job: 'short-duration' }),
    startScript(spin),
  ]);
  await waitUntil(() => bank.reads.includes('spin'));
  await harness.client.cancel(runs[2].id);

  expect(await Promise.all(runs.map((run) => run.wait()))).toMatchObject([
    { status: 'failed', error: expect.stringContaining('limits.calls') },
    { status: 'failed', error: expect.stringContaining('limits.duration') },
    { status: 'cancelled' },
  ]);
  expect(bank.reads.filter((invoice) => invoice === 'a')).toHaveLength(3);
  await waitUntil(() => listSandboxes().length === 0);
});

test('runs that outnumber the sandbox processes take turns, even if each waits for all the others', async () => {
  const { bank, startScript } = harness.scenario();
  const gate = createGate();
  let maxSandboxes = 0;
  bank.onRead = (answer) => {
    maxSandboxes = Math.max(maxSandboxes, listSandboxes().length);
    if (bank.reads.length === 7) gate.open();
    return gate.opened.then(answer);
  };
  const runs = await Promise.all(
    Array.from({ length: 7 }, (_, n) => startScript(`n = ${n}\nprint(n, await ${owed('a')})`)),
  );

  for (const [n, run] of runs.entries()) expect(await run.wait()).toMatchObject({ text: `${n} 100\n`, recoveries: 0 });
  expect(bank.reads).toHaveLength(7);
  expect(maxSandboxes).toBeGreaterThan(0);
  expect(maxSandboxes).toBeLessThanOrEqual(3);
});
