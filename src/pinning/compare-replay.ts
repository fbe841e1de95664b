// Compares the result of a replay with what the journal recorded.

import { callId } from '../definitions/ids.js';
import type { Mismatch } from '../definitions/pinning.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import type { RecordedCall } from '../journal/recorded-calls.js';
import { maskAddresses } from '../sandbox/output.js';
import type { ReplayResult } from './replay-code.js';

/** The message is a sentence without its subject. The caller puts "Cell 2" or "The script" in front of it. */
export type Difference = Omit<Mismatch, 'cell'>;

const MAX_EXCERPT_LENGTH = 200;

/** Returns a difference if the replay did not run to its end, or did not succeed or fail as the recorded code did. */
export function compareEnd({ end }: ReplayResult, submission?: RecordedCall, failed = false): Difference | undefined {
  if (end.type === 'reached_last_call') return undefined;
  if (end.type === 'killed') return { kind: 'error', message: `is stopped in the replay. ${end.reason}` };
  if (end.type === 'finished') {
    if (failed === (end.returnCode !== 0)) return undefined;
    if (failed) return { kind: 'error', message: 'succeeds in the replay, but failed in the recorded run.' };
    return { kind: 'error', message: `fails in the replay.\n${end.stderr.trim() || `Exit status ${end.returnCode}.`}` };
  }
  if (end.call.tool === SUBMIT_RESULT && submission) {
    const diff = formatDiff(JSON.stringify(submission.input), JSON.stringify(end.call.input));
    return { kind: 'output', message: `submits a different answer from the recorded one.${diff}` };
  }
  return { kind: 'unrecorded_call', message: `makes a call that the journal lacks: ${formatCall(end.call)}` };
}

/** Returns a difference if the replay did not make all of the expected calls. */
export function compareCalls(runId: string, expected: RecordedCall[], replay: ReplayResult): Difference | undefined {
  const callsMade = new Set(replay.callsMade);
  const missing = expected.find((call) => !callsMade.has(call));
  if (!missing) return undefined;
  const message = `does not make the recorded call ${callId(runId, missing.seq)}: ${formatCall(missing)}`;
  return { kind: 'missing_call', message };
}

export function compareStdout(recordedStdout: string, replayedStdout: string): Difference | undefined {
  const recorded = maskAddresses(recordedStdout).split('\n');
  const replayed = maskAddresses(replayedStdout).split('\n');
  const longer = recorded.length > replayed.length ? recorded : replayed;
  const line = longer.findIndex((_, index) => recorded[index] !== replayed[index]);
  if (line === -1) return undefined;
  const diff = formatDiff(recorded[line] ?? '', replayed[line] ?? '');
  return { kind: 'stdout', message: `prints something else at line ${line + 1} of its output.${diff}` };
}

/** Returns an excerpt of each text on its own line, starting shortly before their first difference. */
export function formatDiff(recorded: string, replayed: string): string {
  let index = 0;
  while (index < recorded.length && recorded[index] === replayed[index]) index++;
  const start = Math.max(0, index - MAX_EXCERPT_LENGTH / 2);
  return `\n  recorded: ${excerpt(recorded, start)}\n  replayed: ${excerpt(replayed, start)}`;
}

export function formatCall({ tool, input }: { tool: string; input: unknown }): string {
  return `${tool} ${excerpt(JSON.stringify(input), 0)}`;
}

function excerpt(text: string, start: number): string {
  const end = start + MAX_EXCERPT_LENGTH;
  return `${start > 0 ? '…' : ''}${text.slice(start, end)}${text.length > end ? '…' : ''}` || '(nothing)';
}
