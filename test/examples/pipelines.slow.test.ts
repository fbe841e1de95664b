import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { calculateShortfall, listCashSales, shops } from '../../examples/nightly-audit/data.js';

// --ignore-scripts skips the set-up script, which could rebuild dist/ while other tests use it.
const runExample = (name, signal) =>
  promisify(execFile)('npm', ['run', '--ignore-scripts', 'example', name], { signal });
const SLOW = { timeout: 240_000 };

test('the nightly audit backfills three nights, and each audits the previous day', SLOW, async ({ signal }) => {
  const { stdout, stderr } = await runExample('nightly-audit', signal);
  const dayByFiringTime = { '28T04': '2026-03-27', '29T03': '2026-03-28', '30T03': '2026-03-29' };

  expect(stderr).toContain('Offline: ');
  for (const [time, day] of Object.entries(dayByFiringTime)) {
    const lines = shops.map((shop) => {
      const output = { sales: listCashSales(shop, day).length, shortfall: calculateShortfall(shop, day) };
      return `  ${JSON.stringify({ shop, day })}  ${JSON.stringify(output)}`;
    });
    expect(stdout).toContain([`nightly-audit-2026-03-${time}:00:00Z: completed`, ...lines].join('\n'));
  }
  expect(stdout).toMatch(/"shortfall":[1-9]/);
});

test('the pipeline pays nothing before the sign-off, and then only what its audit passed', SLOW, async ({ signal }) => {
  const { stdout, stderr } = await runExample('pipeline', signal);

  expect(stderr).toContain('Offline: ');
  expect(stdout).toMatch(/"disputed":\[\{"invoice":"INV-2".*"INV-4".*\nTransfers before the sign-off: 0/);
  expect(stdout).toContain('Paid: TRANSFER-INV-1, TRANSFER-INV-3, TRANSFER-INV-5\nTransfers in all: 3');
});
