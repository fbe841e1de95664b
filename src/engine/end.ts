import { log } from '@temporalio/activity';
import { toJson } from '../base/json.js';
import { announce } from '../calls/announce.js';
import { callId } from '../definitions/ids.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { readFailures } from '../journal/failures.js';
import { markOpenEffectsInDoubt } from '../journal/ledger.js';
import type { RunState, StopReason } from '../journal/run-state.js';
import { endRun, type RunResult, readSubmission } from '../journal/runs.js';
import { count } from '../telemetry/metrics.js';
import type { Workshop } from './context.js';

/** Writes the run's ending. Without a `stop` Claude has finished, and the calls decide whether the run has. */
export async function end(shop: Workshop, run: RunState, stop: StopReason | null): Promise<void> {
  if (stop) {
    await markOpenEffectsInDoubt(shop.journal, run.id);
    await announce(shop, run.id, { doubtsOnly: true }).catch(() => {});
  }
  const verdict = stop ?? (await judge(shop, run));
  await endRun(shop.journal, run.id, run.retries, { ...verdict, text: run.position.text });
  count('runs_ended_total', { job: run.job, status: verdict.status });
  log.info('Run ended', { run: run.id, job: run.job, status: verdict.status });
}

async function judge(shop: Workshop, run: RunState): Promise<Omit<RunResult, 'text'>> {
  const [[failure], outputJson] = await Promise.all([
    readFailures(shop.journal, run.id, 1),
    run.submitted ? outputOf(shop, run) : undefined,
  ]);
  if (!failure) return { status: 'completed', error: null, outputJson };
  const calls = failure.total === 1 ? '1 call' : `${failure.total} calls`;
  const error = `${calls} failed, so the answer may have gaps. The first was ${callId(run.id, failure.seq)} (${failure.tool}).`;
  return { status: 'incomplete', error, outputJson };
}

/** The submitted answer with the schema's defaults, or as it came if a deploy has changed the schema since. */
async function outputOf({ journal, catalog }: Workshop, run: RunState): Promise<string> {
  const submitted = await readSubmission(journal, run.id);
  const listed = catalog.find(run.job, SUBMIT_RESULT);
  const unchanged = listed && listed.contract === run.plan?.contracts[SUBMIT_RESULT];
  return toJson(unchanged ? await listed.tool.input.parseAsync(submitted) : submitted);
}
