import { expect, test } from 'vitest';
import { sharedHarness } from '../support/shared-harness.js';
import { checkPaymentRuns, PAYMENT_JOBS } from './payment-runs.js';

/** Set these to check more jobs, or other ones. A failure prints its seed. */
const count = Number(process.env.PAYMENT_RUNS ?? 60);
const first = Number(process.env.PAYMENT_SEED ?? 100);

const harness = sharedHarness({ jobs: PAYMENT_JOBS });

function summarize(results) {
  const counts = {};
  for (const { status, kinds, recoveries, rejections } of results) {
    const labels = [status, ...kinds, recoveries > 0 && 'recovered', rejections > 0 && 'rejected'];
    for (const label of labels.filter(Boolean)) counts[label] = (counts[label] ?? 0) + 1;
  }
  if (process.env.PAYMENT_RUNS) console.log(counts);
  return counts;
}

test('a model that behaves completes every job that can be done, and pays each invoice once', async () => {
  const counts = summarize(await checkPaymentRuns(harness, { first, count: Math.ceil(count / 3), misbehaves: false }));
  expect(counts.recovered).toBeGreaterThan(0);
});

test('a model that misbehaves pays nothing twice, and completes only with every payment made', async () => {
  const counts = summarize(await checkPaymentRuns(harness, { first, count, misbehaves: true }));

  expect(counts.completed).toBeGreaterThan(count / 3);
  const occurred = [
    'incomplete',
    'rejected',
    'skip_rerun',
    'claim_success',
    'change_code',
    'respell_keys',
    'stop_early',
  ];
  expect(Object.keys(counts)).toEqual(expect.arrayContaining(occurred));
});
