// Judges a run's answer, apart from the replay of its cells.

import { digest, toJson } from '../base/json.js';
import { callId } from '../definitions/ids.js';
import type { Mismatch } from '../definitions/pinning.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { contrast } from './mismatch.js';
import type { Archive, Recording } from './recording.js';
import { submitsConstant } from './syntax.js';

/** Whether the output that the run shows is what its code handed in. */
export async function outputMismatch({ config }: Archive, recording: Recording): Promise<Mismatch | undefined> {
  const { run, submission, pinned, cells } = recording;
  const differs = (recorded: unknown, replayed: unknown): Mismatch => ({
    kind: 'output',
    cell: null,
    message: `The run's answer is not the one that its code gave.${contrast(toJson(recorded), toJson(replayed))}`,
  });
  const stdout = cells.at(-1)?.printed?.stdout;
  if (pinned && run.text !== stdout) return differs(run.text, stdout);

  const submitted = submission?.input ?? null;
  if (digest(submitted) === digest(run.output)) return undefined;
  // The output has the schema's defaults, and lacks the fields that the schema does not know.
  const parsed = await config.jobs.find(({ name }) => name === run.job)?.output?.safeParseAsync(submitted);
  return parsed?.success && digest(JSON.parse(toJson(parsed.data))) === digest(run.output)
    ? undefined
    : differs(run.output, submitted);
}

/** An answer that Claude wrote out would come out the same from any evidence, so a replay says nothing for it. */
export function notComputed(recording: Recording): Mismatch | undefined {
  const { run, submission, cells } = recording;
  if (!submission) return undefined;
  const cell = cells.find(({ id }) => id === submission.cell);
  if (!cell) {
    const message = `Claude handed in the answer itself (${callId(run.id, submission.seq)}), and no cell computed it.`;
    return { kind: 'not_computed', cell: null, message };
  }
  const didWork = recording.callsOf(cell.id).some(({ tool }) => tool !== SUBMIT_RESULT);
  if (didWork || !submitsConstant(cell.code ?? '')) return undefined;
  const message = `Cell ${cell.number} hands in an answer that is written out in its code, and no cell computed it.`;
  return { kind: 'not_computed', cell: cell.number, message };
}

export function constantAnswerWarning(code: string): string | false {
  return submitsConstant(code) && 'The answer is written out in the code, so it is the same whatever the tools return.';
}
