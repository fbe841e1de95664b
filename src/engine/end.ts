import { toJson } from '../base/json.js';
import { announceWaitingCalls } from '../calls/on-waiting.js';
import { callId } from '../definitions/ids.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { readFailures } from '../journal/failures.js';
import { markOpenEffectsInDoubt } from '../journal/ledger.js';
import type { RunState, StartedRun, StopReason } from '../journal/run-state.js';
import type { RunResult } from '../journal/runs.js';
import { endRun, readSubmission } from '../journal/runs.js';
import { REMINDER, textBlocks } from '../model/instructions.js';
import { append } from './append.js';
import type { WorkerContext } from './context.js';

/** Reopens a conversation that Claude has ended without calling `submit_result`. */
export async function remindToSubmit({ journal }: WorkerContext, run: StartedRun): Promise<void> {
  await append(journal, run, { kind: 'message', content: textBlocks(REMINDER) }, { over: null, reminded: true });
}

/** Journals how the run ended. With no `stop`, Claude has finished, and failed calls make the run incomplete. */
export async function finishRun(context: WorkerContext, run: RunState, stop: StopReason | null): Promise<void> {
  const { journal, log, metrics } = context;
  if (stop) {
    await markOpenEffectsInDoubt(journal, run.id);
    // If a run ends with a write in doubt, the hook is called once and not retried.
    await announceWaitingCalls(context, run.id, 'in_doubt').catch(() => {});
  }
  const result = stop ?? (await readResult(context, run));
  await endRun(journal, run.id, run.retries, { ...result, text: run.position.text });
  metrics.count('runs_ended_total', { job: run.job, status: result.status });
  log.info('Run ended', { run: run.id, job: run.job, status: result.status });
}

async function readResult(context: WorkerContext, run: RunState): Promise<Omit<RunResult, 'text'>> {
  const [[failure], outputJson] = await Promise.all([
    readFailures(context.journal, run.id, 1),
    run.submitted ? readOutputJson(context, run) : undefined,
  ]);
  if (!failure) return { status: 'completed', error: null, outputJson };
  const calls = failure.total === 1 ? '1 call' : `${failure.total} calls`;
  const error = `${calls} failed, so the answer may have gaps. The first was ${callId(run.id, failure.seq)} (${failure.tool}).`;
  return { status: 'incomplete', error, outputJson };
}

/** Applies the output schema's defaults to the submitted answer, unless a deploy has changed the schema since. */
async function readOutputJson({ journal, tools }: WorkerContext, run: RunState): Promise<string> {
  const submitted = await readSubmission(journal, run.id);
  const registered = tools.find(run.job, SUBMIT_RESULT);
  const sameSchema = registered && registered.contract === run.plan?.contracts[SUBMIT_RESULT];
  return toJson(sameSchema ? await registered.tool.input.parseAsync(submitted) : submitted);
}
