import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const FOLDER = '../shared/data/uk-cabinet-office-2015';

test("`npm start` finds the known figures in the Cabinet Office's payments, through a kill -9", {
  timeout: 240_000,
}, async ({ skip, signal }) => {
  skip(!existsSync(FOLDER), `${FOLDER} is absent`);
  // Without its set-up, which would rebuild dist/ under the other tests.
  const { stdout, stderr } = await promisify(execFile)('npm', ['start', '--ignore-scripts', '--', FOLDER], { signal });

  expect(stderr).toMatch(/a script plays Claude's part.*kill -9 \d+, in mid-script/s);
  expect(stdout).toContain('2,273 (by month: 219, 150, 296, 402, 122, 200, 135, 135, 128, 199, 130, 157)');
  expect(stdout).toContain('478,552,886.89');
  expect(stdout).toContain('681, in 686 spellings');
  expect(stdout).toContain('NCS TRUST CIC, 79,007,341.28');
  expect(stdout).toMatch(/Rows listed twice: 1\n {2}2015-01-02 {2}110,000.00 .*\(3000055844\)/);
  const groups = stdout.split('different transactions: 3')[1].match(/\(.*\)/g);
  expect(groups.map((group) => group.split(',').length)).toEqual([2, 4, 6]);
  expect(stdout).toMatch(/Finished calls that ran twice: 0 of 4\d\d/);
});
