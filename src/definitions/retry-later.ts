import type { Duration } from '../base/duration.js';
import { toMilliseconds } from '../base/duration.js';

const RETRY_LATER = Symbol.for('durable-ptc.RetryLater');
/** The maximum keeps one absurd header from stopping a tool for years. */
const DELAY_MS = { default: 5000, min: 250, max: 24 * 3_600_000 };

/**
 * Throw this if the other system has done nothing and asks you to come back later, as with a 429. The call uses no
 * attempt, and no worker starts a call of this tool until the delay is over.
 */
export class RetryLater extends Error {
  override readonly name = 'RetryLater';
  readonly [RETRY_LATER] = true;
  readonly delayMs: number;

  /** `after` is a duration, a date, or a `Retry-After` header's text. The default is 5 s, and the maximum is a day. */
  constructor({ after }: { after?: Duration | Date | null } = {}) {
    super('The tool asked to be called again later.');
    // An exception here would leave a write in doubt, so a delay that cannot be read becomes the default.
    const delayMs = parseDelay(after);
    this.delayMs = Number.isNaN(delayMs) ? DELAY_MS.default : Math.min(Math.max(delayMs, DELAY_MS.min), DELAY_MS.max);
  }
}

function parseDelay(after: Duration | Date | null | undefined): number {
  if (after instanceof Date) return after.getTime() - Date.now();
  if (typeof after !== 'string') return typeof after === 'number' ? after : Number.NaN;
  // A Retry-After header is either a number of seconds or a date.
  if (/^\s*\d+(\.\d+)?\s*$/.test(after)) return Number(after) * 1000;
  try {
    return toMilliseconds(after.trim());
  } catch {
    // Date.parse finds a date in almost any text with a digit, so a time of day is required.
    return /\d:\d\d/.test(after) ? Date.parse(after) - Date.now() : Number.NaN;
  }
}

/** `instanceof RetryLater` would not be enough, because a config file can load a second copy of this package. */
export function isRetryLater(error: unknown): error is RetryLater {
  return error instanceof Object && RETRY_LATER in error;
}
