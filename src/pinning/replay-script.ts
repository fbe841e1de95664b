import { callDigest } from '../definitions/ids.js';
import { maskAddresses } from '../sandbox/output.js';
import type { CellStart } from '../sandbox/python.js';
import { compareCalls, compareEnd, compareStdout, type Difference } from './compare-replay.js';
import { findChangedFields } from './input-fields.js';
import { type Cell, isSuccessful } from './recorded-cells.js';
import { isSubmission, type Recording } from './recording.js';
import { replayCode, withPython } from './replay-code.js';

/**
 * Replays one script in place of a run's cells, answering its calls from those that `cells` made. To match the run,
 * the script must make every write that the run made and reach the same answer. It may skip reads.
 */
export async function replayScript(recording: Recording, code: string, cells: Cell[]) {
  const { run, submission } = recording;
  const { processStart = 0, startEntry = 1 } = cells[0] ?? {};
  // An edited script may make from code the calls that Claude made directly, including `submit_result`.
  const calls = [...cells.flatMap(({ id }) => recording.callsOf(id)), ...recording.directCalls];
  const watchedFields = findChangedFields({}, recording.globals.input);
  const replay = await withPython(recording, { ...recording.processOptions(processStart), watchedFields }, (python) =>
    replayCode(recording, python, { code, startEntry, cellStarts: findCellStarts(recording, code), calls }),
  );

  const digestsMade = new Set(replay.callsMade.map(callDigest));
  const skippedWrites = recording.calls.filter(
    (call) => call.write && call.state === 'succeeded' && !digestsMade.has(callDigest(call)),
  );
  const submitted = replay.callsMade.findLast(isSubmission);
  const isSameAnswer = !submission || (submitted && callDigest(submitted) === callDigest(submission));

  const difference: Difference | undefined =
    compareEnd(replay, submission) ??
    compareCalls(run.id, skippedWrites, replay) ??
    (isSameAnswer ? undefined : { kind: 'output', message: "does not end by submitting the run's answer." }) ??
    (!submission && replay.end.type === 'finished' ? comparePrintedAnswer(recording, replay.end.stdout) : undefined);
  return { difference, callCount: replay.callsMade.length, unreadFields: replay.unreadFields ?? [] };
}

/**
 * Finds where each cell starts in a pinned script, from the titles that `pin` wrote. The replay sets the clock for each
 * cell, because zip files and workbooks store the time at which they were made.
 */
function findCellStarts({ pinned, cells, clockAt }: Recording, code: string): CellStart[] {
  // A pinned run was one cell, whatever titles its script has.
  if (pinned) return [];
  return code.split('\n').flatMap((text, index) => {
    const title = /^# %% Cell (\d+)/.exec(text);
    const cell = title && cells.find(({ number }) => number === Number(title[1]));
    return cell ? { line: index + 1, now: clockAt(cell.startEntry) } : [];
  });
}

/** If a job has no output schema, its answer is what the last successful cell printed. */
function comparePrintedAnswer({ cells }: Recording, stdout: string): Difference | undefined {
  const recorded = cells.findLast(isSuccessful)?.result?.stdout ?? '';
  const tail = stdout.split('\n').slice(-recorded.split('\n').length).join('\n');
  return maskAddresses(stdout).endsWith(maskAddresses(recorded)) ? undefined : compareStdout(recorded, tail);
}
