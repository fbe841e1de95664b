import { Context } from '@temporalio/activity';
import { ServiceError, UsageError } from '../base/errors.js';
import { RetryableError } from '../base/retry.js';
import { describeException } from '../definitions/run.js';
import type { WorkerContext } from '../engine/context.js';
import { mustStop, stopRun } from '../journal/runs.js';
import { SandboxUnavailableError } from '../sandbox/settings.js';
import { inRunTrace } from '../telemetry/traces.js';
import { WAKE_SIGNAL } from '../workflows/protocol.js';
import { retryableFailure } from './errors.js';

const HEARTBEAT_INTERVAL_MS = 1000;

/** The part of the context that all of a worker's activities share. */
export type SharedContext = Omit<WorkerContext, 'attempt' | 'signal' | 'wakeRun'>;

/**
 * Calls `work` for a run while sending heartbeats. The context's signal aborts when the run or the worker must stop.
 * An outage is retried. Any other error fails the run in the journal, and the activity then returns `resultIfFailed`.
 */
export async function runActivity<Result>(
  shared: SharedContext,
  runId: string,
  resultIfFailed: Result,
  work: (context: WorkerContext) => Promise<Result>,
): Promise<Result> {
  const { journal } = shared;
  const activity = Context.current();
  const stopping = new AbortController();
  const heartbeatTimer = setInterval(async () => {
    if (!activity.info.isLocal) activity.heartbeat();
    if (activity.cancellationSignal.aborted || (await mustStop(journal, runId).catch(() => false))) {
      stopping.abort(new Error('The run or its worker is stopping.'));
    }
  }, HEARTBEAT_INTERVAL_MS);
  const wakeRun = async (id: string) => activity.client.workflow.getHandle(id).signal(WAKE_SIGNAL);
  const context = { ...shared, attempt: activity.info.attempt, signal: stopping.signal, wakeRun };

  try {
    return await inRunTrace(journal, runId, () => work(context));
  } catch (error) {
    if (error instanceof RetryableError) throw retryableFailure(error.message, error.delayMs);
    if (stopping.signal.aborted) throw retryableFailure('Interrupted.', 1);
    if (error instanceof ServiceError) throw retryableFailure('The journal cannot be reached.');
    const isExpected = error instanceof UsageError || error instanceof SandboxUnavailableError;
    const message = isExpected ? error.message : describeException('The worker', error);
    await stopRun(journal, runId, { status: 'failed', error: message }).catch(() => {
      throw retryableFailure('The journal cannot be reached.');
    });
    return resultIfFailed;
  } finally {
    clearInterval(heartbeatTimer);
  }
}
