import { formatCount } from '../base/format.js';
import type { Mismatch, Verification, VerifyOptions } from '../definitions/pinning.js';
import type { Run } from '../definitions/run.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { checkAnswerIsComputed, checkStoredOutput } from './check-answer.js';
import { CONSTANT_ANSWER_WARNING, submitsConstant } from './constant-answer.js';
import { readPinnedScript } from './load-script.js';
import { isSuccessful } from './recorded-cells.js';
import { type Recording, type ReplayContext, readRecording } from './recording.js';
import { replayCells } from './replay-cells.js';
import { replayScript } from './replay-script.js';

type Findings = Omit<Verification, 'id' | 'verified'>;

const NO_CELLS = 'The run has no cell to replay, so none computed its answer.';
const TEXT_NOT_CHECKED = "The job has no output schema. What the cells printed is checked, but Claude's reply is not.";
const HOSTED_REPLAY_DIFFERS =
  "The cells ran in Anthropic's container. A replay cannot reproduce its packages, clock, random numbers or set ordering, or the variables of an earlier run.";

/** Replays a run's code against the call results in the journal, and reports whether that reproduces its output. */
export async function verifyRun(context: ReplayContext, run: Run, { pinned }: VerifyOptions): Promise<Verification> {
  const recording = await readRecording(context, run);
  const findings = await (pinned === undefined ? verifyCells(recording) : verifyScript(recording, pinned));
  return { id: run.id, verified: findings.mismatch === null, ...findings };
}

async function verifyCells(recording: Recording): Promise<Findings> {
  const { run, plan, cells, lostCellCount, submission, pinned } = recording;
  const { replays, mismatch: cellMismatch } = await replayCells(recording);
  const noCells: Mismatch = { kind: 'not_computed', cell: null, message: NO_CELLS };
  const mismatch =
    cellMismatch ??
    checkAnswerIsComputed(recording) ??
    (replays.size === 0 ? noCells : await checkStoredOutput(recording));

  const directCount = recording.directCalls.filter(({ tool }) => tool !== SUBMIT_RESULT).length;
  const shellCount = cells.filter(({ code }) => code === undefined).length;
  const encryptedCount = cells.filter(({ code, result }) => code !== undefined && result?.stdout === null).length;
  const submittingCode = cells.find(({ id }) => id === submission?.cell)?.code ?? '';
  const warnings = [
    run.status === 'incomplete' && `The run is incomplete. ${run.error}`,
    !submission && !pinned && TEXT_NOT_CHECKED,
    !mismatch && submitsConstant(submittingCode) && CONSTANT_ANSWER_WARNING,
    directCount > 0 && `Claude made ${formatCount(directCount, 'call')} directly, which no replay covers.`,
    shellCount > 0 &&
      `Not replayed: ${formatCount(shellCount, 'shell command or file edit', 'shell commands or file edits')}.`,
    encryptedCount > 0 &&
      `The API encrypted the output of ${formatCount(encryptedCount, 'cell')}, so it is not compared.`,
    lostCellCount > 0 && `Not replayed: ${formatCount(lostCellCount, 'cell')} that a recovery replaced.`,
    cellMismatch !== undefined && plan.execution === 'hosted' && HOSTED_REPLAY_DIFFERS,
  ].filter((warning) => warning !== false);
  const calls = [...replays.values()].reduce((sum, { callsMade }) => sum + callsMade.length, 0);
  return { cells: replays.size, calls, mismatch: mismatch ?? null, warnings };
}

async function verifyScript(recording: Recording, path: string): Promise<Findings> {
  const script = await readPinnedScript(path);
  // The calls of the successful cells are matched first, as they were when the script was pinned.
  const cells = recording.cells.toSorted((a, b) => Number(isSuccessful(b)) - Number(isSuccessful(a)));
  const { difference, callCount } = await replayScript(recording, script, cells);
  const mismatch = difference
    ? { kind: difference.kind, cell: null, message: `The script ${difference.message}` }
    : await checkStoredOutput(recording);
  const warnings = submitsConstant(script) ? [CONSTANT_ANSWER_WARNING] : [];
  return { cells: 1, calls: callCount, mismatch: mismatch ?? null, warnings };
}
