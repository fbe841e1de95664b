// Calls the user's functions that are not tools, and so have no call to fail.

import { formatDuration } from '../base/duration.js';
import { describeException, ServiceError, UsageError } from '../base/errors.js';
import { runWithTimeout } from '../base/timeout.js';
import type { Fault } from '../calls/faults.js';

const PATIENCE_MS = 120_000;

/** Gives what the function does. If it throws or hangs the run fails, but an outage is waited out. */
export async function consult<Value>(
  who: string,
  work: () => Value,
  signal: AbortSignal,
  mostMs = PATIENCE_MS,
): Promise<Awaited<Value>> {
  const timeoutMs = Math.min(mostMs, PATIENCE_MS);
  const tried = await runWithTimeout(timeoutMs, work, signal);
  if (tried.kind === 'returned') return tried.value;
  throw tried.kind === 'threw' && tried.error instanceof ServiceError ? tried.error : whyNot(who, tried, timeoutMs);
}

export function whyNot(who: string, fault: Fault, timeoutMs: number): UsageError {
  if (fault.kind === 'timed out') return new UsageError(`${who} took over ${formatDuration(timeoutMs)}.`);
  const { error } = fault;
  return new UsageError(
    error instanceof UsageError ? `${who} failed. ${error.message}` : describeException(who, error),
  );
}
