import { activityInfo } from '@temporalio/activity';
import { lanesOf } from '../calls/groups.js';
import { sweep } from '../calls/quick-reads.js';
import type { StartedRun } from '../journal/run-state.js';
import type { Step } from '../workflows/protocol.js';
import type { Workshop } from './context.js';
import { hasLocalCell } from './next-step.js';

/**
 * What the workflow is to do about a pause. One of quick reads alone is swept here and now, by the activity that
 * found it, so that a sequential call costs one activity and not two.
 */
export async function pauseStep(shop: Workshop, run: StartedRun, signal: AbortSignal): Promise<Step> {
  const next = hasLocalCell(run) ? 'cell' : 'round';
  const all = lanesOf(shop, run);
  // A tool is told the activity's attempt, which must not be that of a round that has been tried again.
  const now = activityInfo().attempt === 1 && all.every((lane) => lane.sweep);
  const lanes = now ? await sweep(shop, run.id, all, signal) : all;
  return lanes.length > 0 ? { kind: 'pause', lanes, next } : { kind: next };
}
