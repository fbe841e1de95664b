import { formatDuration } from '../base/duration.js';
import type { CallContext } from '../calls/context.js';
import { groupOpenCalls } from '../calls/groups.js';
import { getDeadlineMarginMs } from '../definitions/config.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import type { RunSettings } from '../journal/plan.js';
import type { RunState, StartedRun, StopReason } from '../journal/run-state.js';
import type { Step } from '../workflows/protocol.js';
import { BACK_OFF } from '../workflows/protocol.js';

/** This default is not enforced if the model's price is unknown. A limit that the job sets fails such a run instead. */
const DEFAULT_COST_LIMIT_USD = 50;

/** After a gap this long, a recovery runs the lost reads again, and does not reuse their results. */
export const STALE_AFTER_MS = 3_600_000;

/** While a tool is backing off after `RetryLater`, its run wakes at least this often to check the run's limits. */
const MAX_TOOL_BACKOFF_STEP_MS = 60_000;

/** The steps that only change the journal. `advance` takes them itself, so the workflow never sees them. */
type EngineStep =
  | { kind: 'start' | 'writeFirstEntry' | 'resumeAfterRetry' | 'remind' | 'recover' | 'expireReads' }
  | { kind: 'end'; stop: StopReason | null };

/** Chooses what a run does next, from its state alone. Other code can end a run by calling `stopRun`. */
export function nextStep(
  run: RunState,
  context: Pick<CallContext, 'config' | 'tools'>,
): Exclude<Step, { kind: 'review' }> | EngineStep {
  const { status, stop, plan, settings, position } = run;
  if (status !== 'running') return { kind: 'ended', status };
  if (stop) return { kind: 'end', stop };
  if (!plan || !settings) return { kind: 'start' };
  if (run.n === 0 && !run.durationExceeded) return { kind: 'writeFirstEntry' };

  const conversationEnd = position.over;
  if (conversationEnd) {
    const wasRetriedSince = position.retries < run.retries;
    if (wasRetriedSince) return { kind: 'resumeAfterRetry' };
    if (conversationEnd.error !== null) return fail(conversationEnd.error);
    const hasOutputSchema = SUBMIT_RESULT in plan.contracts;
    if (run.submitted || !hasOutputSchema) return { kind: 'end', stop: null };
    if (!position.reminded) return { kind: 'remind' };
    return fail(`Claude ended without a valid call of ${SUBMIT_RESULT}, even after a reminder.`);
  }

  const limitError = checkRunLimits(run, settings);
  if (limitError) return fail(limitError);

  const { config } = context;
  const inCell = position.cells.length > 0;
  const next = inCell && plan.execution === 'local' ? 'cell' : 'round';
  if (run.openCalls.length > 0) {
    const lanes = groupOpenCalls(context, run);
    if (lanes.length > 0) return { kind: 'pause', lanes, next };
    const delays = (run.toolBackoffs ?? []).map(({ ms }) => Math.max(1, Math.ceil(ms)));
    return { kind: BACK_OFF, ms: Math.min(MAX_TOOL_BACKOFF_STEP_MS, ...delays) };
  }
  if (run.waitingCalls > 0) return { kind: 'wait', announce: run.unannouncedCalls > 0 && !!config.onWaiting };
  if (next === 'cell') return { kind: 'cell' };
  // Our deadline is earlier than the API's by a safety margin. Still send a reply that has used up to half of it.
  if (run.msLeft !== null && run.msLeft < -getDeadlineMarginMs(config) / 2) return { kind: 'recover' };
  // The last entry is a recovery, and it is over an hour old, so its recorded reads are stale.
  if (position.lastCut?.entry === run.n && run.ageMs > STALE_AFTER_MS) return { kind: 'expireReads' };

  const costError = checkCostLimits(run, settings);
  if (costError) return fail(costError);
  const backoffMs = (inCell ? run.backoffMs.cellReplies : run.backoffMs.otherRequests) ?? 0;
  return backoffMs > 0 ? { kind: BACK_OFF, ms: Math.ceil(backoffMs) } : { kind: 'round' };
}

/** Returns the error for a limit that leaves no room for another request to Claude. */
export function checkLimits(run: StartedRun): string | undefined {
  return checkRunLimits(run, run.settings) ?? checkCostLimits(run, run.settings);
}

function fail(error: string): EngineStep {
  return { kind: 'end', stop: { status: 'failed', error } };
}

function checkRunLimits({ position: { calls, turns }, durationExceeded }: RunState, { limits }: RunSettings) {
  if (durationExceeded)
    return limitMessage(`The run took longer than ${formatDuration(limits.duration)}`, 'limits.duration');
  if (calls > limits.calls) return limitMessage(`The run asked for more than ${limits.calls} calls`, 'limits.calls');
  // Claude needs a turn to give its answer, so a run with no turn left cannot finish.
  if (turns >= limits.turns) return limitMessage(`Claude used all of its ${limits.turns} turns`, 'limits.turns');
  return undefined;
}

function checkCostLimits({ costUsd, reachedBatchLimitUsd }: RunState, { limits }: RunSettings) {
  if (costUsd === null && limits.costUsd !== undefined) {
    return 'The run has used a model whose price was unknown, so limits.costUsd cannot be enforced. Remove it and retry, or start a new run.';
  }
  const maxUsd = limits.costUsd ?? DEFAULT_COST_LIMIT_USD;
  if (costUsd !== null && costUsd >= maxUsd) {
    return limitMessage(`The run reached its cost limit of $${maxUsd}`, 'limits.costUsd');
  }
  if (reachedBatchLimitUsd === null) return undefined;
  return limitMessage(`The batch reached its cost limit of $${reachedBatchLimitUsd}`, '--max-cost');
}

function limitMessage(problem: string, setting: string): string {
  return `${problem}. To go on, raise ${setting} and retry.`;
}
