import type { Duration } from '../base/duration.js';
import { toMilliseconds } from '../base/duration.js';

const RETRY_LATER = Symbol.for('durable-ptc.RetryLater');
const DELAY_MS = { default: 5000, min: 250 };

/**
 * Throw this if the other system has done nothing and asks you to come back later, as with a 429. The call uses no
 * attempt, and no worker starts a call of this tool until the delay is over.
 */
export class RetryLater extends Error {
  override readonly name = 'RetryLater';
  readonly [RETRY_LATER] = true;
  readonly delayMs: number;

  /** `after` is a duration, a date, or the text of a `Retry-After` header. The default is five seconds. */
  constructor({ after }: { after?: Duration | Date | null } = {}) {
    super('The tool asked to be called again later.');
    // An exception here would leave a write in doubt, so a delay that cannot be read becomes the default.
    const delayMs = parseDelay(after);
    this.delayMs = Math.max(DELAY_MS.min, Number.isFinite(delayMs) ? delayMs : DELAY_MS.default);
  }
}

function parseDelay(after: Duration | Date | null | undefined): number {
  if (after instanceof Date) return after.getTime() - Date.now();
  if (typeof after !== 'string') return after ?? Number.NaN;
  // A Retry-After header is either a number of seconds or a date.
  if (/^\s*\d+(\.\d+)?\s*$/.test(after)) return Number(after) * 1000;
  try {
    return toMilliseconds(after);
  } catch {
    return Date.parse(after) - Date.now();
  }
}

/** `instanceof RetryLater` would not be enough, because a config file can load a second copy of this package. */
export function isRetryLater(error: unknown): error is RetryLater {
  return error instanceof Object && RETRY_LATER in error;
}
