import { ActivityFailure, patched, sleep, TimeoutFailure, workflowInfo } from '@temporalio/workflow';
import { type CallGroup, type CallReport, runChunks } from './call-group.js';
import { isHistoryFull } from './control.js';
import { callActivities, ptcAnnounce } from './proxies.js';

/**
 * Runs a pause's calls until each has an outcome or waits for a person. There is no timer for the pause's deadline:
 * if the results come too late, the engine starts a recovery.
 */
export async function runPause(id: string, groups: CallGroup[]): Promise<void> {
  await Promise.all(groups.map((group) => runGroup(id, group)));
}

/** Calls the `onWaiting` hook. If the hook fails, the run continues, and retries it after its next journal read. */
export async function announceWaiting(id: string): Promise<void> {
  await ptcAnnounce(id).catch(() => {});
}

async function runGroup(id: string, group: CallGroup): Promise<void> {
  const { ptcSweep, ptcCall } = callActivities(group);
  // Quick reads make their first attempts in one activity, which returns the calls that still have to be run.
  if (group.sweep) return runPause(id, await ptcSweep(id, [group]));
  const { anyWaiting } = await runChunks(group, {
    run: (seqs) => ptcCall(id, seqs).catch(stopIfQueueUnpolled),
    mayStart: hasRoomInHistory,
    beforeStart: group.ratePerSecond === undefined ? undefined : createPacer(group.ratePerSecond),
    afterThrottled: () => sleep(250 + Math.floor(Math.random() * 750)),
  });
  if (anyWaiting) await announceWaiting(id);
}

/** Once the history is full, the remaining calls stay open in the journal, and are run after continue-as-new. */
function hasRoomInHistory(): boolean {
  if (!isHistoryFull()) return true;
  // Workflows started by 0.1.0 keep starting calls until Temporal suggests continue-as-new.
  return !workflowInfo().continueAsNewSuggested && !patched('one-history-limit');
}

/** Lets about one second's worth of calls start at a time, so that few of them hit the tool's rate limit. */
function createPacer(ratePerSecond: number): () => Promise<void> {
  const burst = Math.ceil(ratePerSecond);
  const intervalMs = Math.ceil((burst / ratePerSecond) * 1100);
  let started = 0;
  let nextBurst = Promise.resolve();
  return () => {
    if (started > 0 && started % burst === 0) nextBurst = nextBurst.then(() => sleep(intervalMs));
    started++;
    return nextBurst;
  };
}

/** The activity times out if no worker polls the tool's queue. The run then reads the journal before it tries again. */
function stopIfQueueUnpolled(error: unknown): CallReport {
  if (error instanceof ActivityFailure && error.cause instanceof TimeoutFailure) return 'stopped';
  throw error;
}
