import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { faultFreeAnswer } from '../../chaos/invoices.js';
import { judge } from '../../chaos/verdict.js';

const timeout = 600_000;

/** `npm run chaos` without its set-up, which could rebuild dist/ under the other tests. */
function chaos(args, { signal, onTestFinished }): Promise<any> {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'durable-ptc-test-'));
  onTestFinished(() => rmSync(TMPDIR, { recursive: true, force: true, maxRetries: 10 }));
  const command = ['node_modules/.bin/jiti', 'chaos/main.ts', '--json', ...args];
  return new Promise((resolve, reject) => {
    execFile(process.execPath, command, { signal, env: { ...process.env, TMPDIR } }, (error, stdout) => {
      if (stdout) resolve({ code: error?.code ?? 0, ...JSON.parse(stdout) });
      else reject(error);
    });
  });
}

test.concurrent('under a fault of every kind, each run has the right answer and each effect happens once', {
  timeout,
}, async (context) => {
  const report = await chaos(['--seed', '1', '--faults', '12'], context);

  expect(report).toMatchObject({ repeated: [], lost: [], hangs: [], malformed: [], wrongAnswers: [], code: 0 });
  expect(Object.values(report.faults)).toEqual(Array(12).fill(1));
  expect(report.resolved.done).toBeGreaterThan(0);
});

test.concurrent('with the ledger switched off, a lost response repeats a payment and the suite fails', {
  timeout,
}, async (context) => {
  const report = await chaos(['--seed', '1', '--faults', '1', '--no-ledger'], context);

  expect(report.code).toBe(1);
  // Two runs pay a shared invoice twice with no fault at all, so the fault shows as one payment beyond those.
  const paidAgain = report.repeated.filter((receipt) => receipt.startsWith('pay '));
  expect(paidAgain.length).toBeGreaterThan(report.runs / 2);
});

test('the verdict misses no kind of violation', () => {
  const [first, second, ...rest] = faultFreeAnswer(0).receipts;
  const run: any = { id: 'account-0', status: 'completed', output: { ...faultFreeAnswer(0), total: 1 }, recoveries: 0 };

  expect(judge([run], [first, first, 'pay nobody 1', ...rest], [{ number: 7, bytes: 1, error: 'Bad.' }])).toMatchObject(
    {
      repeated: [first, 'pay nobody 1'],
      lost: [second],
      malformed: ['request 7: Bad.'],
      wrongAnswers: [expect.stringContaining('account-0')],
    },
  );
  expect(judge([undefined], [], []).hangs).toEqual(['account-0']);
});
