import type { Mismatch } from '../definitions/pinning.js';
import type { Python } from '../sandbox/python.js';
import { compareCalls, compareEnd, compareStdout } from './compare-replay.js';
import type { Cell } from './recorded-cells.js';
import { isSubmission, type Recording } from './recording.js';
import { type ReplayResult, replayCode, withPython } from './replay-code.js';

/** Replays a run's cells in order, in as many processes as the run used. It stops at the first cell that differs. */
export async function replayCells(recording: Recording) {
  const replays = new Map<Cell, ReplayResult>();

  async function replayProcess(python: Python, processStart: number): Promise<Mismatch | undefined> {
    // The hosted container does not define these globals.
    if (recording.plan.execution === 'hosted') await python.run('del job_input, as_of', { now: 0 });
    for (const cell of recording.cells) {
      const { id, number, code, startEntry, result } = cell;
      const calls = recording.callsOf(id);
      if (cell.processStart !== processStart || code === undefined || (!result && calls.length === 0)) continue;
      const replay = await replayCode(recording, python, { code, startEntry, calls, stopAtLastCall: !result });
      replays.set(cell, replay);
      const { end } = replay;
      const difference =
        compareEnd(replay, calls.findLast(isSubmission), result && result.returnCode !== 0) ??
        compareCalls(recording.run.id, calls, replay) ??
        (end.type === 'finished' ? compareStdout(result?.stdout ?? end.stdout, end.stdout) : undefined);
      if (difference) return { kind: difference.kind, cell: number, message: `Cell ${number} ${difference.message}` };
      if (!result) break;
    }
    return undefined;
  }

  for (const processStart of new Set(recording.cells.map((cell) => cell.processStart))) {
    const options = recording.processOptions(processStart);
    const mismatch = await withPython(recording, options, (python) => replayProcess(python, processStart));
    if (mismatch) return { replays, mismatch };
  }
  return { replays, mismatch: undefined };
}
