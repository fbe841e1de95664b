import { activityInfo } from '@temporalio/activity';
import type { Step } from '../../workflows/protocol.js';
import { hasLocalCell, type Underway } from '../run/next-move.js';
import type { Workshop } from '../workshop.js';
import { lanesOf } from './lanes.js';
import { sweep } from './sweep.js';

/**
 * What the workflow is to do about a pause. One of quick reads alone is swept here and now, by the activity that
 * found it, so that a sequential call costs one activity and not two.
 */
export async function pauseStep(shop: Workshop, run: Underway, signal: AbortSignal): Promise<Step> {
  const next = hasLocalCell(run) ? 'cell' : 'round';
  const all = lanesOf(shop, run);
  // A tool is told the activity's attempt, which must not be that of a round that has been tried again.
  const now = activityInfo().attempt === 1 && all.every((lane) => lane.sweep);
  const lanes = now ? await sweep(shop, run.id, all, signal) : all;
  return lanes.length > 0 ? { kind: 'pause', lanes, next } : { kind: next };
}
