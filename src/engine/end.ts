import { formatCount, joinLines } from '../base/format.js';
import { toJson } from '../base/json.js';
import { announceWaitingCalls } from '../calls/on-waiting.js';
import { callId } from '../definitions/ids.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { readFailures } from '../journal/failures.js';
import { markOpenEffectsInDoubt } from '../journal/ledger.js';
import type { RunState, StartedRun, StopReason } from '../journal/run-state.js';
import { endRun, readSubmission } from '../journal/runs.js';
import { REMINDER, textBlocks, UNFINISHED_CELL, unfinishedCellReminder } from '../model/instructions.js';
import { append } from './append.js';
import type { WorkerContext } from './context.js';
import { markCorrectedCalls } from './corrected-calls.js';
import { checkLimits } from './next-step.js';
import type { UnfinishedWork } from './unfinished-work.js';
import { findUnfinishedWork } from './unfinished-work.js';

/** Reopens a conversation that Claude has ended too early. Each kind of reminder is sent once. */
export async function remind(context: WorkerContext, run: StartedRun): Promise<void> {
  const { position, plan, submitted } = run;
  const work = position.remindedOfCell ? undefined : await findUnfinishedWork(context, run);
  const needsAnswer = !submitted && SUBMIT_RESULT in plan.contracts;
  const content = textBlocks(work && unfinishedCellReminder(work), needsAnswer && REMINDER);
  const reminders = { reminded: position.reminded || needsAnswer, remindedOfCell: position.remindedOfCell || !!work };
  await append(context.journal, run, { kind: 'message', content }, { over: null, ...reminders });
}

/**
 * Journals how the run ended. With no `stop`, Claude has finished: the run is then completed or incomplete, unless
 * Claude must first be reminded of an unfinished cell.
 */
export async function finishRun(context: WorkerContext, run: RunState, stop: StopReason | null): Promise<void> {
  const { journal, log, metrics } = context;
  if (stop) {
    await markOpenEffectsInDoubt(journal, run.id);
    // If a run ends with a write in doubt, the `onWaiting` hook is called once and not retried.
    await announceWaitingCalls(context, run.id, 'in_doubt').catch(() => {});
  }
  const work = stop ? undefined : await findUnfinishedWork(context, run);
  const needsReminder = work && !run.position.remindedOfCell;
  // At a limit, Claude could not reply to a reminder. The run then keeps its answer, and a retry can remind Claude.
  const limitError = needsReminder && checkLimits(run as StartedRun);
  if (needsReminder && !limitError) return remind(context, run as StartedRun);

  await markCorrectedCalls(context, run);
  const result = stop ?? (await readResult(context, run, work && describeUnfinishedWork(work, limitError)));
  await endRun(journal, run.id, run.retries, { ...result, text: run.position.text });
  metrics.count('runs_ended_total', { job: run.job, status: result.status });
  log.info('Run ended', { run: run.id, job: run.job, status: result.status });
}

function describeUnfinishedWork({ reason, certain }: UnfinishedWork, limitError?: string | false): string | undefined {
  const problem = `A cell ${UNFINISHED_CELL[reason]} before its end`;
  if (limitError) return `${problem}, and Claude could not be reminded of it. ${limitError}`;
  return certain ? `${problem}, and Claude did not finish its work even after a reminder.` : undefined;
}

async function readResult(context: WorkerContext, run: RunState, unfinishedError: string | undefined) {
  const [[failure], outputJson] = await Promise.all([
    readFailures(context.journal, run.id, 1),
    run.submitted ? readOutputJson(context, run) : undefined,
  ]);
  const error = joinLines(
    failure &&
      `${formatCount(failure.total, 'call')} failed, so the answer may have gaps. The first was ${callId(run.id, failure.seq)} (${failure.tool}).`,
    unfinishedError,
  );
  return { status: error ? 'incomplete' : 'completed', error: error || null, outputJson } as const;
}

/** Applies the output schema's defaults to the submitted answer, unless a deploy has changed the schema since. */
async function readOutputJson({ journal, tools }: WorkerContext, run: RunState): Promise<string> {
  const submitted = await readSubmission(journal, run.id);
  const registered = tools.find(run.job, SUBMIT_RESULT);
  const sameSchema = registered && registered.contract === run.plan?.contracts[SUBMIT_RESULT];
  return toJson(sameSchema ? await registered.tool.input.parseAsync(submitted) : submitted);
}
