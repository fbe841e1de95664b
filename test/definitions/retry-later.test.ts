import { RetryLater } from 'durable-ptc';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const delayOf = (after) => new RetryLater({ after }).delayMs;
const DAY_MS = 86_400_000;

test.each([
  [1500, 1500],
  ['20', 20_000],
  [' 1.5 ', 1500],
  ['2m', 120_000],
  ['0', 250],
  [new Date(0), 250],
  ['1799999999', DAY_MS],
  [undefined, 5000],
  [null, 5000],
  ['', 5000],
  ['-5', 5000],
  ['in about 1', 5000],
  [new Date(Number.NaN), 5000],
])('RetryLater after %j waits %i ms', (after, expected) => expect(delayOf(after)).toBe(expected));

test('every way to give a delay to RetryLater means the same', () => {
  const property = fc.property(fc.integer({ min: 5, max: 80_000 }), (seconds) => {
    const start = Date.now();
    const date = new Date(start + seconds * 1000);
    for (const after of [seconds * 1000, `${seconds}`, `${seconds}s`, date, date.toUTCString(), date.toISOString()]) {
      // An HTTP date has no milliseconds.
      expect(delayOf(after)).toBeLessThanOrEqual(seconds * 1000);
      expect(delayOf(after)).toBeGreaterThanOrEqual(seconds * 1000 - 1000 - (Date.now() - start));
    }
  });
  fc.assert(property, { seed: 11, numRuns: 200 });
});

test('RetryLater never throws, and never asks for no delay or an endless one', () => {
  const property = fc.property(fc.oneof(fc.anything({ withBigInt: true, withDate: true }), fc.string()), (after) => {
    expect(delayOf(after)).toBeGreaterThanOrEqual(250);
    expect(delayOf(after)).toBeLessThanOrEqual(DAY_MS);
  });
  fc.assert(property, { seed: 11, numRuns: 2000 });
});
