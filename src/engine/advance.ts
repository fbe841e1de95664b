import { runQuickReads } from '../calls/quick-reads.js';
import type { StartedRun } from '../journal/run-state.js';
import { readRunState } from '../journal/run-state.js';
import { setNotice, setRunWaiting } from '../journal/runs.js';
import type { Step } from '../workflows/protocol.js';
import { BACK_OFF } from '../workflows/protocol.js';
import type { WorkerContext } from './context.js';
import { finishRun, remind } from './end.js';
import { runCell } from './local/run-cell.js';
import { nextStep } from './next-step.js';
import { expireLostReads, recover, resumeAfterRetry } from './recovery.js';
import { runRound } from './round.js';
import { startRun, writeFirstEntry } from './start.js';

/**
 * Takes a run's steps until it reaches one that the workflow must schedule, and returns that step. `allowed` lets
 * this call run one round or one cell itself, instead of returning that step. Each step is journalled before the
 * next is chosen, so a retried activity repeats none of them.
 */
export async function advance(context: WorkerContext, id: string, allowed?: 'round' | 'cell'): Promise<Step> {
  for (;;) {
    const state = await readRunState(context.journal, id);
    // The run was purged, or somebody started its workflow by hand.
    if (!state) return { kind: 'ended', status: 'failed' };
    const step = nextStep(state, context);
    const waiting = step.kind === 'wait';
    if (state.markedWaiting !== waiting) await setRunWaiting(context.journal, id, waiting);
    // Only `start` and `end` can be chosen for a run that has not started.
    const run = state as StartedRun;

    switch (step.kind) {
      case 'start':
        await startRun(context, state);
        break;
      case 'end':
        await finishRun(context, state, step.stop);
        break;
      case 'writeFirstEntry':
        await writeFirstEntry(context, run);
        break;
      case 'resumeAfterRetry':
        await resumeAfterRetry(context, run);
        break;
      case 'remind':
        await remind(context, run);
        break;
      case 'recover':
        await recover(context, run, "the tools' results came after the deadline");
        break;
      case 'expireReads':
        await expireLostReads(context, run);
        break;
      case 'round':
      case 'cell':
        if (step.kind !== allowed) return step;
        allowed = undefined;
        await (step.kind === 'round' ? runRound : runCell)(context, run);
        break;
      case 'pause':
        if (state.hasNotice) await setNotice(context.journal, id, null);
        return runPauseIfQuick(context, id, step);
      case BACK_OFF:
        return step;
      case 'wait':
      case 'ended':
        context.pythonPool.close(id);
        return step;
    }
  }
}

/** Runs a pause that has only quick reads in the activity that found it, which saves an activity on each such pause. */
async function runPauseIfQuick(context: WorkerContext, id: string, step: Step & { kind: 'pause' }): Promise<Step> {
  const hasOnlyQuickReads = step.lanes.every((group) => group.sweep);
  // A tool is told the activity's attempt number, which must not count the retries of a round.
  if (context.attempt > 1 || !hasOnlyQuickReads) return step;
  const remaining = await runQuickReads(context, id, step.lanes);
  return remaining.length > 0 ? { ...step, lanes: remaining } : { kind: step.next };
}
