import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const FOLDER = '../shared/data/uk-cabinet-office-2015';

const CABINET_OFFICE = {
  name: "the Cabinet Office's payments",
  args: [FOLDER],
  figures: [
    '2,273 (by month: 219, 150, 296, 402, 122, 200, 135, 135, 128, 199, 130, 157)',
    '478,552,886.89',
    '681, in 686 spellings',
    'NCS TRUST CIC, 79,007,341.28',
  ],
  listedTwice: /Rows listed twice: 1\n {2}2015-01-02 {2}110,000.00 .*\(3000055844\)/,
  paidTwiceGroupSizes: [2, 4, 6],
  repeatedCalls: /Finished calls that ran twice: 0 of 4\d\d/,
};

const GENERATED = {
  name: 'the generated payments',
  args: [],
  figures: [
    '2,006 (by month: 180, 166, 169, 173, 181, 197, 156, 149, 171, 152, 175, 137)',
    '421,430,415.88',
    '600, in 601 spellings',
    'Supplier 42, 1,441,025.22',
  ],
  listedTwice: /Rows listed twice: 1\n {2}2025-03-14 {2}88,000.00 .*\(200001\)/,
  paidTwiceGroupSizes: [2, 2],
  repeatedCalls: /Finished calls that ran twice: 0 of 3\d\d/,
};

// The Cabinet Office's files are not in the repository. Given no folder, `npm start` audits generated payments.
const data = existsSync(FOLDER) ? CABINET_OFFICE : GENERATED;
const timeout = 240_000;

test(`npm start finds the known figures in ${data.name} despite a kill -9`, { timeout }, async ({ signal }) => {
  // --ignore-scripts skips the set-up script, which could rebuild dist/ while other tests use it.
  const args = ['start', '--ignore-scripts', '--', ...data.args];
  const { stdout, stderr } = await promisify(execFile)('npm', args, { signal });

  expect(stderr).toMatch(/Claude's responses are scripted.*kill -9 \d+, while the script was running/s);
  for (const figure of data.figures) expect(stdout).toContain(figure);
  expect(stdout).toMatch(data.listedTwice);
  const groups = stdout.split(`different transactions: ${data.paidTwiceGroupSizes.length}`)[1].match(/\(.*\)/g);
  expect(groups.map((group) => group.split(',').length)).toEqual(data.paidTwiceGroupSizes);
  expect(stdout).toMatch(data.repeatedCalls);
});
