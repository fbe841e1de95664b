import { groupBy } from '../base/group-by.js';
import { digest } from '../base/json.js';
import { toInputJsonSchema } from '../base/json-schema.js';
import { runWithTimeout, settle } from '../base/timeout.js';
import type { CheckedCall } from '../calls/corrections.js';
import { findCorrectedCalls } from '../calls/corrections.js';
import { computeKey } from '../calls/identify-write.js';
import { normalizeKey } from '../definitions/effect-key.js';
import type { KeyContext, Tool } from '../definitions/tool.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import type { SettledCall } from '../journal/failures.js';
import { markCorrected, readCallsToCorrect } from '../journal/failures.js';
import type { RunState } from '../journal/run-state.js';
import { requireStoredRun } from '../journal/runs.js';
import type { WorkerContext } from './context.js';

/** The user's schemas and keys run here. If they take longer, no call counts as corrected. */
const TIMEOUT_MS = 60_000;

/** Finds the refused and declined calls whose work a later call has done, and marks them as corrected. */
export async function markCorrectedCalls(context: WorkerContext, run: RunState): Promise<void> {
  const calls = await readCallsToCorrect(context.journal, run.id);
  if (calls.length === 0) return;
  const { asOf } = await requireStoredRun(context.journal, run.id);
  const keyContext = await context.runInputs.createKeyContext({ runId: run.id, job: run.job, asOf });
  const byTool = [...groupBy(calls, ({ tool }) => tool)].filter(([, each]) => each.some(({ undone }) => undone));

  async function findCorrected([name, toolCalls]: [string, SettledCall[]]): Promise<number[]> {
    const tool = context.tools.find(run.job, name)?.tool;
    // The last answer counts, whatever it is.
    if (name === SUBMIT_RESULT) return selectFollowedBy(toolCalls, toolCalls, () => true);
    if (!tool) return selectFollowedBy(toolCalls, calls, isSameCallUnderSimilarName);
    return findCorrectedCalls(await Promise.all(toolCalls.map(createChecker(tool, keyContext))));
  }

  const result = await runWithTimeout(TIMEOUT_MS, () => Promise.all(byTool.map(findCorrected)));
  if (result.kind === 'returned') await markCorrected(context.journal, run.id, result.value.flat());
}

function selectFollowedBy(
  calls: SettledCall[],
  candidates: SettledCall[],
  matches: (call: SettledCall, later: SettledCall) => boolean,
): number[] {
  const isCorrected = (call: SettledCall) =>
    candidates.some((later) => later.seq > call.seq && !later.undone && matches(call, later));
  return calls.filter((call) => call.undone && isCorrected(call)).map(({ seq }) => seq);
}

function isSameCallUnderSimilarName(call: SettledCall, later: SettledCall): boolean {
  const [wrong, right] = [normalizeKey(call.tool), normalizeKey(later.tool)];
  return (wrong.includes(right) || right.includes(wrong)) && digest(call.input) === digest(later.input);
}

function createChecker(tool: Tool, keyContext: KeyContext): (call: SettledCall) => Promise<CheckedCall> {
  const { properties } = toInputJsonSchema(tool.input, tool.name);
  return async (call) => {
    const parsed = await tool.input.safeParseAsync(call.input).catch(() => undefined);
    const input = parsed?.data ?? call.input;
    const key = tool.effect === 'read' ? undefined : await settle(() => computeKey(tool, input, keyContext));
    return {
      ...call,
      key: key?.kind === 'returned' ? normalizeKey(key.value) : undefined,
      invalid: (parsed?.error?.issues ?? []).flatMap(({ code, path }) => {
        if (code === 'unrecognized_keys' && path.length === 0) return [];
        return { path: path.map((part) => `/${String(part)}`).join(''), outOfRange: code.startsWith('too_') };
      }),
      unknownFields: Object.keys(Object(call.input)).filter((field) => properties && !Object.hasOwn(properties, field)),
    };
  };
}
