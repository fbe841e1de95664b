import { ApplicationFailure, Context } from '@temporalio/activity';
import { describeException, ServiceError, UsageError } from '../base/errors.js';
import type { Journal } from '../journal/journal.js';
import { mustStop, stopRun } from '../journal/runs.js';
import { SandboxUnavailableError } from '../sandbox/settings.js';
import { inTraceOf } from '../telemetry/traces.js';

export const PULSE_MS = 1000;

/** Asks Temporal for another attempt. `reason` enters workflow history, so it is a fixed phrase. */
export function tryAgain(reason: string, afterMs?: number): ApplicationFailure {
  const nextRetryDelay = afterMs === undefined ? undefined : Math.max(1, Math.round(afterMs));
  const failure = ApplicationFailure.create({ type: 'TryAgain', message: reason, nextRetryDelay, category: 'BENIGN' });
  failure.stack = '';
  return failure;
}

export function isTryAgain(error: unknown): error is ApplicationFailure {
  return error instanceof ApplicationFailure && error.type === 'TryAgain';
}

/**
 * Runs an activity's work with a heartbeat, and a signal that aborts when the run must stop or the worker must go.
 * No error of the work's reaches Temporal: an outage is tried again, and anything else fails the run in the
 * journal, after which the activity returns `whenFailed`.
 */
export async function supervised<Result>(
  journal: Journal,
  runId: string,
  whenFailed: Result,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const context = Context.current();
  const stopping = new AbortController();
  const pulse = setInterval(async () => {
    if (!context.info.isLocal) context.heartbeat();
    if (context.cancellationSignal.aborted || (await mustStop(journal, runId).catch(() => false))) {
      stopping.abort(new Error('The run or its worker is stopping.'));
    }
  }, PULSE_MS);

  try {
    return await inTraceOf(journal, runId, () => work(stopping.signal));
  } catch (error) {
    if (isTryAgain(error)) throw error;
    if (stopping.signal.aborted) throw tryAgain('Interrupted.', 1);
    if (error instanceof ServiceError) throw tryAgain('The journal cannot be reached.');
    const isOurs = error instanceof UsageError || error instanceof SandboxUnavailableError;
    const why = isOurs ? error.message : describeException('The worker', error);
    await stopRun(journal, runId, { status: 'failed', error: why }).catch(() => {
      throw tryAgain('The journal cannot be reached.');
    });
    return whenFailed;
  } finally {
    clearInterval(pulse);
  }
}
