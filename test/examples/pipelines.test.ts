import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { cashSalesOf, shops, shortfallOf } from '../../examples/nightly-audit/data.js';

// Without its set-up, which would rebuild dist/ under the other tests.
const example = (name, signal) => promisify(execFile)('npm', ['run', '--ignore-scripts', 'example', name], { signal });
const SLOW = { timeout: 240_000 };

test('the nightly audit backfills three nights, and each audits the day before its own', SLOW, async ({ signal }) => {
  const { stdout, stderr } = await example('nightly-audit', signal);
  const nights = { '28T04': '2026-03-27', '29T03': '2026-03-28', '30T03': '2026-03-29' };

  expect(stderr).toContain("a script plays Claude's part");
  for (const [time, day] of Object.entries(nights)) {
    const lines = shops.map((shop) => {
      const output = { sales: cashSalesOf(shop, day).length, shortfall: shortfallOf(shop, day) };
      return `  ${JSON.stringify({ shop, day })}  ${JSON.stringify(output)}`;
    });
    expect(stdout).toContain([`nightly-audit-2026-03-${time}:00:00Z: completed`, ...lines].join('\n'));
  }
  expect(stdout).toMatch(/"shortfall":[1-9]/);
});

test('the pipeline pays nothing before the sign-off, and then only what its audit passed', SLOW, async ({ signal }) => {
  const { stdout, stderr } = await example('pipeline', signal);

  expect(stderr).toContain("a script plays Claude's part");
  expect(stdout).toMatch(/"disputed":\[\{"invoice":"INV-2".*"INV-4".*\nTransfers before the sign-off: 0/);
  expect(stdout).toContain('Paid: TRANSFER-INV-1, TRANSFER-INV-3, TRANSFER-INV-5\nTransfers in all: 3');
});
