import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { RetryableError } from '../base/retry.js';
import type { CallGroup } from '../workflows/call-group.js';
import { runChunks, toRanges } from '../workflows/call-group.js';
import type { CallContext } from './context.js';
import { runCalls } from './run-calls.js';

/** No call starts after this long, so that a worker that is shutting down does not wait long for the activity. */
const MAX_DURATION_MS = 25_000;

/**
 * Makes the first attempt of many quick reads in one activity, because an activity costs more than such a read does.
 * Each read still has its own timeout, and is journalled as it ends. Returns the groups' calls that are still open:
 * the workflow retries each attempted read in its own activity.
 */
export async function runQuickReads(context: CallContext, runId: string, groups: CallGroup[]): Promise<CallGroup[]> {
  const stopAt = performance.now() + MAX_DURATION_MS;
  let retryAt = 0;
  // Thrown only when every group has ended, so that no call runs on after the activity has failed.
  const errors: unknown[] = [];
  setMaxListeners(0, context.signal);

  async function runGroup(group: CallGroup): Promise<CallGroup> {
    const stillOpen: number[][] = [];
    const { unstarted } = await runChunks(group, {
      mayStart: () => errors.length === 0 && performance.now() <= stopAt,
      async run(seqs) {
        try {
          if (await runCalls(context, runId, seqs)) stillOpen.push(seqs);
        } catch (error) {
          if (error instanceof RetryableError) retryAt = Math.max(retryAt, performance.now() + (error.delayMs ?? 0));
          else errors.push(error);
          stillOpen.push(seqs);
        }
        return undefined;
      },
    });
    return { ...group, ranges: toRanges([...stillOpen, ...unstarted].flat()), sweep: unstarted.length > 0 };
  }

  const remaining = await Promise.all(groups.map(runGroup));
  if (errors.length > 0) throw errors[0];
  if (retryAt > performance.now()) await sleep(retryAt - performance.now());
  return remaining.filter(({ ranges }) => ranges.length > 0);
}
