import { formatDuration } from '../base/duration.js';
import { ServiceError, UsageError } from '../base/errors.js';
import { runWithTimeout } from '../base/timeout.js';
import type { AttemptFailure } from '../calls/retries.js';
import { describeException } from '../definitions/run.js';

const MAX_TIMEOUT_MS = 120_000;

/**
 * Calls a user's function that is not a tool, such as a job's `prompt`. If it throws or times out, the run fails.
 * A `ServiceError` is passed on, so that the activity is retried until the outage is over.
 */
export async function callUserHook<Value>(
  name: string,
  hook: () => Value,
  signal: AbortSignal,
  limitMs = MAX_TIMEOUT_MS,
): Promise<Awaited<Value>> {
  const timeoutMs = Math.min(limitMs, MAX_TIMEOUT_MS);
  const result = await runWithTimeout(timeoutMs, hook, signal);
  if (result.kind === 'returned') return result.value;
  if (result.kind === 'threw' && result.error instanceof ServiceError) throw result.error;
  throw userHookError(name, result, timeoutMs);
}

export function userHookError(name: string, failure: AttemptFailure, timeoutMs: number): UsageError {
  if (failure.kind === 'timed out') return new UsageError(`${name} took over ${formatDuration(timeoutMs)}.`);
  const { error } = failure;
  if (error instanceof UsageError) return new UsageError(`${name} failed. ${error.message}`);
  return new UsageError(describeException(name, error));
}
