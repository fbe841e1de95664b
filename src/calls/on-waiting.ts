import { RetryableError } from '../base/retry.js';
import { runWithTimeout } from '../base/timeout.js';
import { requireStoredRun } from '../journal/runs.js';
import { markAnnounced, readWaiting, releaseWaitingRuns, toWaitingCall } from '../journal/waiting.js';
import type { CallContext } from './context.js';

const HOOK_TIMEOUT_MS = 5000;

/** Calls the config's `onWaiting` hook with the run's waiting calls that have not been announced yet. */
export async function announceWaitingCalls(context: CallContext, runId: string, only?: 'in_doubt'): Promise<void> {
  const { config, journal, log } = context;
  if (!config.onWaiting) return;
  const allWaiting = await readWaiting(journal, runId);
  const calls = allWaiting.filter(({ announced, reason }) => !announced && (!only || reason === only));
  if (calls.length === 0) return;

  const { job } = await requireStoredRun(journal, runId);
  const event = { runId, job, waiting: calls.map(toWaitingCall) };
  const result = await runWithTimeout(HOOK_TIMEOUT_MS, () => config.onWaiting?.(event));
  if (result.kind !== 'returned') {
    log.warn('The onWaiting hook failed', { run: runId, failure: result.kind });
    throw new RetryableError('The onWaiting hook failed.');
  }
  const seqs = calls.map(({ seq }) => seq);
  await markAnnounced(journal, runId, seqs);
}

/** Wakes the runs that wait for a decision on an effect whose outcome is now known. */
export async function wakeRunsWaitingOn({ journal, wakeRun }: CallContext, effectId: string): Promise<void> {
  await Promise.allSettled((await releaseWaitingRuns(journal, effectId)).map(wakeRun));
}
