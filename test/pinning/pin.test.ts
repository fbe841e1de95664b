import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { inTurn, owed, pay, receipt } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';
import { cells, saved } from './scripts.js';

const output = z.object({ total: z.number() });
const house = sharedHarness({
  jobs: [
    bankJob(),
    bankJob({ name: 'hosted', output }),
    bankJob({ name: 'local', output, execution: 'local' }),
    bankJob({ name: 'forgiving', output, onPinnedFailure: 'claude' }),
  ],
});

const codeOf = ({ script }) => script.slice(script.indexOf('# %%'));
const SUBMIT = "await submit_result({'total': total})";

describe.for(['hosted', 'local'])('%s', (job) => {
  test('the working cells become one script, and a cell that failed is left out', async () => {
    const fetch = `total = int(await ${owed('a')})`;
    const { id } = await house.scene().play(cells(`await ${owed('z')}\noops`, fetch, SUBMIT), { job });

    expect(codeOf(await house.client.pin(id))).toBe(`# %% Cell 2\n${fetch}\n\n# %% Cell 3\n${SUBMIT}\n`);
  });

  test('the start of a failed cell is kept where the rest depends on it', async () => {
    const start = `row = await ${owed('a')}\nfor _ in range(2):\n    await ${pay('a')}`;
    const failing = `${start}\n\n# Add up.\nif row:\n    total = row + 1\nprint(total)`;
    const { id } = await house.scene().play(cells(failing, `total = int(row) + 1\n${SUBMIT}`), { job });

    expect(codeOf(await house.client.pin(id))).toBe(
      `# %% Cell 1, up to the statement at which it failed\n${start}\n\n# %% Cell 2\ntotal = int(row) + 1\n${SUBMIT}\n`,
    );
  });
});

test.for([
  [
    'makes another answer each time',
    [`total = int(open('/dev/urandom', 'rb').read(6).hex(), 16)\n${SUBMIT}`],
    'another answer',
  ],
  [
    'would leave out a write',
    [`print(await ${pay('a')}, oops)`, `total = int(await ${owed('a')})\n${SUBMIT}`],
    'does not make the recorded call',
  ],
  [
    'stops before its answer',
    [`total = int(await ${owed('a')})\nraise SystemExit`, SUBMIT],
    'does not end by handing in',
  ],
])('a run whose code %s is not pinned', async ([, codes, message]) => {
  const { id } = await house.scene().play(cells(...codes), { job: 'local' });

  await expect(house.client.pin(id)).rejects.toThrow(message);
});

test('a job with no output schema is pinned for what it prints, and pinning a pinned run changes no code', async () => {
  const { play } = house.scene();
  const writes = `import asyncio\nawait ${pay('a')}\nawait asyncio.gather(*[${pay('b')} for _ in [1]])\nkept = await ${pay('c')}`;
  const code = `${writes}\nawait ${owed('a')}\nprint(await ${owed('a')}, len(job_input) > 0)`;
  const first = await play([], { pinned: saved(code) });
  const pinned = await house.client.pin(first.id);
  const second = await play([], { pinned: saved(pinned.script) });

  const lines = pinned.script.split('\n');
  const discarding = pinned.warnings.flatMap((each) => /^Line (\d+) discards the result of once/.exec(each)?.[1] ?? []);
  expect(discarding.map((line) => lines[line - 1])).toEqual(writes.split('\n').slice(1, 3));
  expect(second).toMatchObject({ status: 'completed', text: '90 True\n' });
  const { script } = await house.client.pin(second.id);
  expect(script.match(/^# pinned run: .*/gm)).toEqual([`# pinned run: "${second.id}"`]);
  expect(script.slice(script.indexOf('\n\n'))).toBe(`\n\n${code}\n`);
});

test('a pinned script waits for approval and uses the ledger, with no request', async () => {
  const { bank, play } = house.scene();
  const requests = house.api.requests.length;
  const { id, status } = await play([], { pinned: saved(`job_input\n${inTurn(pay('a'), pay('a'), pay('b', 5000))}`) });
  expect(status).toBe('waiting');
  await house.client.approve(id);

  const run = await house.client.wait(id);
  expect(run).toMatchObject({ status: 'completed', rounds: 0, usage: { costUsd: 0 }, effects: { done: 2, reused: 1 } });
  expect(run.text).toContain(receipt('b', 5000));
  expect([await bank.paid(), house.api.requests.length]).toEqual([['a:10', 'b:5000'], requests]);
});

const WORK = `await ${pay('a')}\ntotal = int(await ${owed('a')})`;

test.for([
  ['raises', `${WORK}\ntotal / 0`, /line 4.*ZeroDivisionError/s],
  ['hands in nothing', WORK, /no valid call of submit_result/],
  ['hands in what does not fit', `${WORK}\nawait submit_result({'total': 'much'})`, /no valid call of submit_result/],
  ['crashes Python', `${WORK}\nimport os\nos._exit(3)`, /status 3/],
])('a script that %s fails its run, or goes to Claude if the job says so', async ([, code, error]) => {
  const pinned = saved(`job_input\n${code}`);
  const strict = house.scene();
  const forgiving = house.scene();
  const [failed, rescued] = await Promise.all([
    strict.play([], { job: 'hosted', pinned }),
    forgiving.play(`${WORK}\n${SUBMIT}`, { job: 'forgiving', pinned }),
  ]);

  expect(failed).toMatchObject({ status: 'failed', rounds: 0, error: expect.stringMatching(error) });
  expect(failed.error.split('\n')[0]).toMatch(/^The pinned script broke: .*(ZeroDivisionError|submit_result|status 3)/);
  expect(strict.heard).toEqual([]);
  expect(rescued).toMatchObject({ status: 'completed', output: { total: 90 } });
  expect(forgiving.heard[0].prompt).toMatch(error);
  expect(await forgiving.bank.paid()).toEqual(['a:10']);
  expect(await house.client.verify(rescued.id)).toMatchObject({ verified: true, cells: 1 });
});

test('a broken script is run again by a retry, with no write repeated', async () => {
  const { bank, play } = house.scene();
  bank.onRead = () => Number.NaN;
  const { id, status } = await play([], { job: 'hosted', pinned: saved(`job_input\n${WORK}\n${SUBMIT}`) });
  expect(status).toBe('failed');

  bank.onRead = (answer) => answer();
  await house.client.retry(id);
  expect(await house.client.wait(id)).toMatchObject({ status: 'completed', rounds: 0, output: { total: 90 } });
  expect(await bank.paid()).toEqual(['a:10']);
  expect(await house.client.verify(id)).toMatchObject({ verified: true, cells: 1 });
});
