import { describe, expect, test } from 'vitest';
import { msUntilDeadline } from '../../src/model/deadline.js';

describe("a pause's deadline is the earlier of the window and the container's expiry, less the margin", () => {
  // Far from the local clock, which must not matter.
  const date = 'Sat, 01 Jan 2000 00:00:00 GMT';
  test.for([
    ['a late expiry', { expiresAt: '2000-01-01T00:05:00Z' }, 210],
    ['an early expiry', { expiresAt: '2000-01-01T00:01:40Z' }, 70],
    ['a long stream', { expiresAt: '2000-01-01T00:05:00Z', streamedMs: 100_000 }, 170],
    ['an expiry in the past', { expiresAt: '2000-01-01T00:00:00Z' }, -30],
    ['no container', {}, 210],
    ['no Date header', { expiresAt: '2000-01-01T00:01:40Z', date: null }, 210],
  ])('%s', ([, timing, seconds]) => {
    expect(msUntilDeadline({ callWindow: 240_000, margin: 30_000, date, streamedMs: 0, ...timing })).toBe(
      seconds * 1000,
    );
  });
});
