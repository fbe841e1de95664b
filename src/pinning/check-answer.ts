// Checks on a run's answer that need no replay.

import { digest, toJson } from '../base/json.js';
import { callId } from '../definitions/ids.js';
import type { Mismatch } from '../definitions/pinning.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { formatDiff } from './compare-replay.js';
import { submitsConstant } from './constant-answer.js';
import type { Recording } from './recording.js';

/** Returns a mismatch if the run's stored output is not what its code submitted or printed. */
export async function checkStoredOutput(recording: Recording): Promise<Mismatch | undefined> {
  const { run, job, submission, pinned, cells } = recording;
  const mismatch = (stored: unknown, produced: unknown): Mismatch => {
    const diff = formatDiff(toJson(stored), toJson(produced));
    return { kind: 'output', cell: null, message: `The run's answer is not the one that its code produced.${diff}` };
  };
  const stdout = cells.at(-1)?.result?.stdout;
  if (pinned && run.text !== stdout) return mismatch(run.text, stdout);

  const submitted = submission?.input ?? null;
  if (digest(submitted) === digest(run.output)) return undefined;
  // The stored output was parsed by the schema, which adds defaults and drops unknown fields.
  const parsed = await job?.output?.safeParseAsync(submitted);
  if (parsed?.success && digest(JSON.parse(toJson(parsed.data))) === digest(run.output)) return undefined;
  return mismatch(run.output, submitted);
}

/** Returns a mismatch if Claude typed the answer itself. A replay would reproduce that answer from any call results. */
export function checkAnswerIsComputed({ run, submission, cells, callsOf }: Recording): Mismatch | undefined {
  if (!submission) return undefined;
  const cell = cells.find(({ id }) => id === submission.cell);
  if (!cell) {
    const message = `Claude submitted the answer directly (${callId(run.id, submission.seq)}), and no cell computed it.`;
    return { kind: 'not_computed', cell: null, message };
  }
  const calledOtherTools = callsOf(cell.id).some(({ tool }) => tool !== SUBMIT_RESULT);
  if (calledOtherTools || !submitsConstant(cell.code ?? '')) return undefined;
  const message = `Cell ${cell.number} submits a hard-coded answer, and no cell computed it.`;
  return { kind: 'not_computed', cell: cell.number, message };
}
