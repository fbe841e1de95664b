import { type Config, deadlineMarginOf } from '../definitions/config.js';

/** The wait after a number of failures: about half a second, doubling up to ten. It shrinks with the call window. */
export function backoffMs(config: Config, failures: number): number {
  const first = Math.min(500, Math.max(50, deadlineMarginOf(config) / 60));
  return Math.min(first * 2 ** (failures - 1), first * 20) * (0.75 + Math.random() / 2);
}
