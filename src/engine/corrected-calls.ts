import { groupBy } from '../base/group-by.js';
import { digest } from '../base/json.js';
import { runWithTimeout } from '../base/timeout.js';
import { createInputChecker } from '../calls/check-input.js';
import { findCorrectedCalls } from '../calls/corrections.js';
import { normalizeKey } from '../definitions/effect-key.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import type { SettledCall } from '../journal/failures.js';
import { markCorrected, readCallsToCorrect } from '../journal/failures.js';
import type { RunState } from '../journal/run-state.js';
import { requireStoredRun } from '../journal/runs.js';
import type { WorkerContext } from './context.js';

/**
 * The check runs the user's schemas and `key` functions. If it takes longer than this, it marks no call as corrected.
 */
const TIMEOUT_MS = 60_000;

/** Finds the refused and declined calls whose work a later call has done, and marks them as corrected. */
export async function markCorrectedCalls(context: WorkerContext, run: RunState): Promise<void> {
  const calls = await readCallsToCorrect(context.journal, run.id);
  if (calls.length === 0) return;
  const { asOf } = await requireStoredRun(context.journal, run.id);
  const keyContext = await context.runInputs.createKeyContext({ runId: run.id, job: run.job, asOf });
  const byTool = [...groupBy(calls, ({ tool }) => tool)].filter(([, each]) => each.some(({ undone }) => undone));

  async function findCorrected([name, toolCalls]: [string, SettledCall[]]): Promise<number[]> {
    if (name === SUBMIT_RESULT) return findReplacedAnswers(toolCalls);
    const tool = context.tools.find(run.job, name)?.tool;
    if (!tool) return findMisnamedCalls(toolCalls, calls);
    const check = createInputChecker(tool, keyContext);
    const isWrite = tool.effect !== 'read';
    const checked = toolCalls.map(async (call) => ({ ...call, ...(await check(call.input)), isWrite }));
    return findCorrectedCalls(await Promise.all(checked));
  }

  const result = await runWithTimeout(TIMEOUT_MS, () => Promise.all(byTool.map(findCorrected)));
  if (result.kind === 'returned') await markCorrected(context.journal, run.id, result.value.flat());
}

/** A valid `submit_result` call corrects all the invalid ones before it, whatever their input. */
function findReplacedAnswers(answers: SettledCall[]): number[] {
  const lastValid = answers.findLast(({ undone }) => !undone)?.seq ?? 0;
  return answers.filter(({ undone, seq }) => undone && seq < lastValid).map(({ seq }) => seq);
}

/** A call of a tool that does not exist is corrected by a later call with the same input and a similar name. */
function findMisnamedCalls(misnamed: SettledCall[], calls: SettledCall[]): number[] {
  const answeredByInput = groupBy(
    calls.filter(({ undone }) => !undone),
    ({ input }) => digest(input),
  );
  const isCorrected = (call: SettledCall) =>
    answeredByInput.get(digest(call.input))?.some((later) => {
      const [wrong, right] = [normalizeKey(call.tool), normalizeKey(later.tool)];
      return later.entry > call.entry && (wrong.includes(right) || right.includes(wrong));
    });
  return misnamed.filter((call) => call.undone && isCorrected(call)).map(({ seq }) => seq);
}
