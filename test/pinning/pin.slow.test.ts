import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { inSequence, owed, pay, receipt } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';
import { cellTurns, saveScript } from './scripts.js';

const output = z.object({ total: z.number() });
const harness = sharedHarness({
  jobs: [
    bankJob(),
    bankJob({ name: 'hosted', output }),
    bankJob({ name: 'local', output, execution: 'local' }),
    bankJob({ name: 'fallback', output, onPinnedFailure: 'claude' }),
  ],
});

const codeOf = ({ script }) => script.slice(script.indexOf('# %%'));
const SUBMIT = "await submit_result({'total': total})";

describe.for(['hosted', 'local'])('%s', (job) => {
  test('the successful cells become one script, and a cell that failed is left out', async () => {
    const fetch = `total = int(await ${owed('a')})`;
    const { id } = await harness.scenario().runScript(cellTurns(`await ${owed('z')}\noops`, fetch, SUBMIT), { job });

    expect(codeOf(await harness.client.pin(id))).toBe(`# %% Cell 2\n${fetch}\n\n# %% Cell 3\n${SUBMIT}\n`);
  });

  test('a cell that did not await its call is left out', async () => {
    const fetch = `total = int(await ${owed('a')})\n${SUBMIT}`;
    const { id } = await harness.scenario().runScript(cellTurns(owed('a'), fetch), { job });

    expect(codeOf(await harness.client.pin(id))).toBe(`# %% Cell 2\n${fetch}\n`);
  });

  test('the start of a failed cell is kept if later cells depend on it', async () => {
    const start = `row = await ${owed('a')}\nfor _ in range(2):\n    await ${pay('a')}`;
    const failing = `${start}\n\n# Add up.\nif row:\n    total = row + 1\nprint(total)`;
    const { id } = await harness.scenario().runScript(cellTurns(failing, `total = int(row) + 1\n${SUBMIT}`), { job });

    expect(codeOf(await harness.client.pin(id))).toBe(
      `# %% Cell 1, up to the statement at which it failed\n${start}\n\n# %% Cell 2\ntotal = int(row) + 1\n${SUBMIT}\n`,
    );
  });
});

test.for([
  [
    'computes a different answer each time',
    [`total = int(open('/dev/urandom', 'rb').read(6).hex(), 16)\n${SUBMIT}`],
    'a different answer',
  ],
  [
    'would leave out a write',
    [`print(await ${pay('a')}, oops)`, `total = int(await ${owed('a')})\n${SUBMIT}`],
    'does not make the recorded call',
  ],
  [
    'stops before its answer',
    [`total = int(await ${owed('a')})\nraise SystemExit`, SUBMIT],
    'does not end by submitting',
  ],
])('a run whose code %s is not pinned', async ([, codes, message]) => {
  const { id } = await harness.scenario().runScript(cellTurns(...codes), { job: 'local' });

  await expect(harness.client.pin(id)).rejects.toThrow(message);
});

test('a job with no output schema is pinned for what it prints, and pinning a pinned run changes no code', async () => {
  const { runScript } = harness.scenario();
  const writes = `import asyncio\nawait ${pay('a')}\nawait asyncio.gather(*[${pay('b')} for _ in [1]])\nkept = await ${pay('c')}`;
  const code = `${writes}\nawait ${owed('a')}\nprint(await ${owed('a')}, len(job_input) > 0)`;
  const first = await runScript([], { pinned: saveScript(code) });
  const pinned = await harness.client.pin(first.id);
  const second = await runScript([], { pinned: saveScript(pinned.script) });

  const lines = pinned.script.split('\n');
  const warnedLines = pinned.warnings.flatMap(
    (text) => /^Line (\d+) discards the result of once/.exec(text)?.[1] ?? [],
  );
  expect(warnedLines.map((line) => lines[line - 1])).toEqual(writes.split('\n').slice(1, 3));
  expect(second).toMatchObject({ status: 'completed', text: '90 True\n' });
  const { script } = await harness.client.pin(second.id);
  expect(script.match(/^# pinned run: .*/gm)).toEqual([`# pinned run: "${second.id}"`]);
  expect(script.slice(script.indexOf('\n\n'))).toBe(`\n\n${code}\n`);
});

test('a pinned script waits for approval and uses the ledger, with no API request', async () => {
  const { bank, runScript } = harness.scenario();
  const requests = harness.api.requests.length;
  const { id, status } = await runScript([], {
    pinned: saveScript(`job_input\n${inSequence(pay('a'), pay('a'), pay('b', 5000))}`),
  });
  expect(status).toBe('waiting');
  await harness.client.approve(id);

  const run = await harness.client.wait(id);
  expect(run).toMatchObject({ status: 'completed', rounds: 0, usage: { costUsd: 0 }, effects: { done: 2, reused: 1 } });
  expect(run.text).toContain(receipt('b', 5000));
  expect([await bank.paid(), harness.api.requests.length]).toEqual([['a:10', 'b:5000'], requests]);
});

const WORK = `await ${pay('a')}\ntotal = int(await ${owed('a')})`;

test.for([
  ['raises', `${WORK}\ntotal / 0`, /line 4.*ZeroDivisionError/s],
  ['submits nothing', WORK, /no valid call of submit_result/],
  ['submits an invalid answer', `${WORK}\nawait submit_result({'total': 'much'})`, /no valid call of submit_result/],
  ['crashes Python', `${WORK}\nimport os\nos._exit(3)`, /status 3/],
])('a script that %s fails its run, or falls back to Claude if the job allows that', async ([, code, error]) => {
  const pinned = saveScript(`job_input\n${code}`);
  const withoutFallback = harness.scenario();
  const withFallback = harness.scenario();
  const [failed, finishedByClaude] = await Promise.all([
    withoutFallback.runScript([], { job: 'hosted', pinned }),
    withFallback.runScript(`${WORK}\n${SUBMIT}`, { job: 'fallback', pinned }),
  ]);

  expect(failed).toMatchObject({ status: 'failed', rounds: 0, error: expect.stringMatching(error) });
  expect(failed.error.split('\n')[0]).toMatch(/^The pinned script broke: .*(ZeroDivisionError|submit_result|status 3)/);
  expect(withoutFallback.conversations).toEqual([]);
  expect(finishedByClaude).toMatchObject({ status: 'completed', output: { total: 90 } });
  expect(withFallback.conversations[0].prompt).toMatch(error);
  expect(await withFallback.bank.paid()).toEqual(['a:10']);
  expect(await harness.client.verify(finishedByClaude.id)).toMatchObject({ verified: true, cells: 1 });
});

test('a broken script is run again by a retry, with no write repeated', async () => {
  const { bank, runScript } = harness.scenario();
  bank.onRead = () => Number.NaN;
  const { id, status } = await runScript([], { job: 'hosted', pinned: saveScript(`job_input\n${WORK}\n${SUBMIT}`) });
  expect(status).toBe('failed');

  bank.onRead = (answer) => answer();
  await harness.client.retry(id);
  expect(await harness.client.wait(id)).toMatchObject({ status: 'completed', rounds: 0, output: { total: 90 } });
  expect(await bank.paid()).toEqual(['a:10']);
  expect(await harness.client.verify(id)).toMatchObject({ verified: true, cells: 1 });
});
