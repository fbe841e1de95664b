// Says where a replay parts from the record.

import { callId } from '../definitions/ids.js';
import type { Mismatch } from '../definitions/pinning.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import type { RecordedCall } from '../journal/recorded-calls.js';
import { withoutAddresses } from '../sandbox/output.js';
import type { Replayed } from './replay.js';

/** Its message goes on from the name of the code: "Cell 2", or "The script". */
export type Difference = Omit<Mismatch, 'cell'>;

const SHOWN = 200;

/** Whether the code came to the end that it should: `fails` if the record has it raising an error. */
export function endDifference(
  { end }: Replayed,
  submission: RecordedCall | undefined,
  fails = false,
): Difference | undefined {
  switch (end.type) {
    case 'unrecorded':
      if (end.call.tool === SUBMIT_RESULT && submission) {
        const contrasted = contrast(JSON.stringify(submission.input), JSON.stringify(end.call.input));
        return { kind: 'output', message: `hands in another answer than the recorded one.${contrasted}` };
      }
      return { kind: 'unrecorded_call', message: `makes a call that the journal lacks: ${shown(end.call)}` };
    case 'killed':
      return { kind: 'error', message: `is stopped in the replay. ${end.reason}` };
    case 'finished':
      if (fails === (end.returnCode !== 0)) return undefined;
      if (fails) return { kind: 'error', message: 'ends well in the replay, but the record has it fail.' };
      return {
        kind: 'error',
        message: `fails in the replay.\n${end.stderr.trim() || `Exit status ${end.returnCode}.`}`,
      };
    case 'cut short':
      return undefined;
  }
}

export function missingCall(runId: string, due: RecordedCall[], { asked }: Replayed): Difference | undefined {
  const made = new Set(asked);
  const call = due.find((each) => !made.has(each));
  return (
    call && {
      kind: 'missing_call',
      message: `does not make the recorded call ${callId(runId, call.seq)}: ${shown(call)}`,
    }
  );
}

export function stdoutDifference(recorded: string, replayed: string): Difference | undefined {
  const [before, now] = [withoutAddresses(recorded).split('\n'), withoutAddresses(replayed).split('\n')];
  const line = (before.length > now.length ? before : now).findIndex((_, index) => before[index] !== now[index]);
  if (line === -1) return undefined;
  const contrasted = contrast(before[line] ?? '', now[line] ?? '');
  return { kind: 'stdout', message: `prints something else at line ${line + 1} of its output.${contrasted}` };
}

/** Two texts, one over the other, from a little before the place where they part. */
export function contrast(recorded: string, replayed: string): string {
  let at = 0;
  while (at < recorded.length && recorded[at] === replayed[at]) at++;
  const from = Math.max(0, at - SHOWN / 2);
  return `\n  recorded: ${excerpt(recorded, from)}\n  replayed: ${excerpt(replayed, from)}`;
}

export function shown({ tool, input }: { tool: string; input: unknown }): string {
  return `${tool} ${excerpt(JSON.stringify(input), 0)}`;
}

function excerpt(text: string, from: number): string {
  return (
    `${from > 0 ? '…' : ''}${text.slice(from, from + SHOWN)}${text.length > from + SHOWN ? '…' : ''}` || '(nothing)'
  );
}
