import { expect, test } from 'vitest';
import { sharedHarness } from '../support/shared-harness.js';
import { checkPaymentRuns, PAYMENT_JOBS } from './payment-runs.js';

const harness = sharedHarness({ jobs: PAYMENT_JOBS });

test('a model that behaves completes every job that can be done, and pays each invoice once', async () => {
  await checkPaymentRuns(harness, { first: 1, count: 6, misbehaves: false });
});

test('a model that misbehaves pays nothing twice, and completes only with every payment made', async () => {
  const results = await checkPaymentRuns(harness, { first: 1, count: 12, misbehaves: true });
  expect(new Set(results.map(({ status }) => status))).toEqual(new Set(['completed', 'incomplete']));
});
