import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkResults } from '../../chaos/check-results.js';
import { expectedAnswer } from '../../chaos/invoices.js';

const timeout = 600_000;

/** Runs `npm run chaos` without its set-up script, which could rebuild dist/ while other tests use it. */
function runChaos(args, { signal, onTestFinished }): Promise<any> {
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
  const report = await runChaos(['--seed', '1', '--faults', '12'], context);

  expect(report).toMatchObject({ repeated: [], lost: [], hangs: [], malformed: [], wrongAnswers: [], code: 0 });
  expect(Object.values(report.faults)).toEqual(Array(12).fill(1));
  expect(report.resolved.done).toBeGreaterThan(0);
});

test.concurrent('with the ledger switched off, a lost response repeats a payment and the suite fails', {
  timeout,
}, async (context) => {
  const report = await runChaos(['--seed', '1', '--faults', '1', '--no-ledger'], context);

  expect(report.code).toBe(1);
  // Without a ledger, each pair of runs pays its shared invoice twice. The fault must add a repeat on top of those.
  const paidAgain = report.repeated.filter((receipt) => receipt.startsWith('pay '));
  expect(paidAgain.length).toBeGreaterThan(report.runs / 2);
});

test('checkResults reports every kind of violation', () => {
  const [first, second, ...rest] = expectedAnswer(0).receipts;
  const run: any = { id: 'account-0', status: 'completed', output: { ...expectedAnswer(0), total: 1 }, recoveries: 0 };

  expect(
    checkResults([run], [first, first, 'pay nobody 1', ...rest], [{ number: 7, bytes: 1, error: 'Bad.' }]),
  ).toMatchObject({
    repeated: [first, 'pay nobody 1'],
    lost: [second],
    malformed: ['request 7: Bad.'],
    wrongAnswers: [expect.stringContaining('account-0')],
  });
  expect(checkResults([undefined], [], []).hangs).toEqual(['account-0']);
});
