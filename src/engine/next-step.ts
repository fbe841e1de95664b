import { formatDuration } from '../base/duration.js';
import type { FinalStatus } from '../definitions/run.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import type { RunState, StartedRun, StopReason } from '../journal/run-state.js';

/** Unlike a limit that the job sets, this one gives way where the price is unknown. */
const DEFAULT_COST_USD = 50;

export type Move =
  | { kind: 'ended'; status: FinalStatus }
  | { kind: 'end'; stop: StopReason | null }
  | { kind: 'begin' }
  | {
      kind: 'open' | 'resume' | 'remind' | 'recover' | 'refresh' | 'round' | 'cell' | 'pause' | 'wait';
      run: StartedRun;
    }
  | { kind: 'hold'; ms: number };

/** A run that has stood still for longer does not get its lost reads back. */
export const STALE_AFTER_MS = 3_600_000;

/** The whole life of a run, as a function of where it stands. `graceMs` is how late a reply may still be sent. */
export function nextStep(standing: RunState, graceMs: number): Move {
  const { status, stop, plan, settings, position } = standing;
  if (status !== 'running') return { kind: 'ended', status };
  if (stop) return { kind: 'end', stop };
  if (!plan || !settings) return { kind: 'begin' };
  const run = { ...standing, plan, settings };
  if (run.n === 0 && !run.overtime) return { kind: 'open', run };

  if (position.over) {
    if (position.retries < run.retries) return { kind: 'resume', run };
    if (position.over.error !== null) return fail(position.over.error);
    if (run.submitted || !(SUBMIT_RESULT in plan.contracts)) return { kind: 'end', stop: null };
    if (!position.reminded) return { kind: 'remind', run };
    return fail(`Claude ended without a valid call of ${SUBMIT_RESULT}, even after a reminder.`);
  }

  const limit = limitReached(run);
  if (limit) return fail(limit);
  if (run.openCalls.length > 0) return { kind: 'pause', run };
  if (run.waitingCalls > 0) return { kind: 'wait', run };
  if (hasLocalCell(run)) return { kind: 'cell', run };
  if (run.msLeft !== null && run.msLeft < -graceMs) return { kind: 'recover', run };
  if (position.lastCut?.entry === run.n && run.ageMs > STALE_AFTER_MS) return { kind: 'refresh', run };

  const overspent = budgetReached(run);
  if (overspent) return fail(overspent);
  const ms = (position.cells.length > 0 ? run.backoffMs.replies : run.backoffMs.others) ?? 0;
  return ms > 0 ? { kind: 'hold', ms: Math.ceil(ms) } : { kind: 'round', run };
}

export function hasLocalCell({ plan, position }: StartedRun): boolean {
  return plan.execution === 'local' && position.cells.length > 0;
}

function fail(error: string): Move {
  return { kind: 'end', stop: { status: 'failed', error } };
}

function limitReached({ settings: { limits }, position, overtime }: StartedRun): string | undefined {
  if (overtime) return raise(`The run took longer than ${formatDuration(limits.duration)}`, 'limits.duration');
  if (position.calls > limits.calls) return raise(`The run asked for more than ${limits.calls} calls`, 'limits.calls');
  // Claude needs a turn to give its answer, so a run with none left cannot finish.
  if (position.turns >= limits.turns) return raise(`Claude used all of its ${limits.turns} turns`, 'limits.turns');
  return undefined;
}

function budgetReached({ settings: { limits }, costUsd, batchLimitReached }: StartedRun): string | undefined {
  if (costUsd === null && limits.costUsd !== undefined) {
    return 'The run has used a model whose price was unknown, so limits.costUsd cannot be kept. Remove it and retry, or start a new run.';
  }
  const most = limits.costUsd ?? DEFAULT_COST_USD;
  if (costUsd !== null && costUsd >= most) return raise(`The run reached its cost limit of $${most}`, 'limits.costUsd');
  return batchLimitReached === null
    ? undefined
    : raise(`The batch reached its cost limit of $${batchLimitReached}`, '--max-cost');
}

function raise(what: string, limit: string): string {
  return `${what}. To go on, raise ${limit} and retry.`;
}
