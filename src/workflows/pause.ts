import { ActivityFailure, sleep, TimeoutFailure, workflowInfo } from '@temporalio/workflow';
import { type CallReport, chunksOf, type Lane } from './protocol.js';
import { laneActivities, ptcAnnounce } from './proxies.js';

/**
 * Runs a pause's calls until each has an outcome or waits for a person. It needs no timer for the deadline: a reply
 * that is ready too late becomes a recovery, so waiting on past the deadline is all that parking is.
 */
export async function answerPause(id: string, lanes: Lane[]): Promise<void> {
  await Promise.all(lanes.map((lane) => drain(id, lane)));
}

/** The user's hook may be down. The run goes on, and tries it again when it next looks. */
export async function announce(id: string): Promise<void> {
  await ptcAnnounce(id).catch(() => {});
}

async function drain(id: string, lane: Lane): Promise<void> {
  const { ptcSweep, ptcCall } = laneActivities(lane);
  if (lane.sweep) return answerPause(id, await ptcSweep(id, [lane]));

  const chunks = chunksOf(lane);
  const pace = pacer(lane.ratePerSecond);
  let next = 0;
  let waiting = false;

  async function work(): Promise<void> {
    // Calls that are not begun stay open in the journal, where the next execution finds them.
    while (next < chunks.length && !workflowInfo().continueAsNewSuggested) {
      const seqs = chunks[next++] ?? [];
      if (pace) await pace();
      const report = await ptcCall(id, seqs).catch(handedBack);
      waiting ||= report === 'waiting';
      if (report === 'stopped') next = chunks.length;
      if (report === 'throttled') {
        await sleep(250 + Math.floor(Math.random() * 750));
        chunks[--next] = seqs;
      }
    }
  }

  await Promise.all(Array.from({ length: Math.min(lane.width, chunks.length) }, work));
  if (waiting) await announce(id);
}

/** Lets through about a second's worth of calls at a time, so that few of them come back throttled. */
function pacer(ratePerSecond: number | undefined): (() => Promise<void>) | undefined {
  if (ratePerSecond === undefined) return undefined;
  const burst = Math.ceil(ratePerSecond);
  let passed = 0;
  let gate = Promise.resolve();
  return () => {
    if (passed > 0 && passed % burst === 0) gate = gate.then(() => sleep(Math.ceil((burst / ratePerSecond) * 1100)));
    passed++;
    return gate;
  };
}

function handedBack(error: unknown): CallReport {
  if (error instanceof ActivityFailure && error.cause instanceof TimeoutFailure) return 'stopped';
  throw error;
}
