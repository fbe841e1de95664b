import type { Mismatch } from '../definitions/pinning.js';
import type { Python } from '../sandbox/python.js';
import type { Cell } from './cells.js';
import { type Difference, endDifference, missingCall, stdoutDifference } from './mismatch.js';
import { type Archive, isSubmission, type Recording } from './recording.js';
import { type Replayed, replay, withPython } from './replay.js';

export interface Retraced {
  /** The cells that were replayed, up to and with the first that differs. */
  replays: Map<Cell, Replayed>;
  mismatch: Mismatch | undefined;
}

/** Replays a run's cells one by one, in as many processes as the run had, and compares each with its record. */
export async function retrace(archive: Archive, recording: Recording): Promise<Retraced> {
  const replays = new Map<Cell, Replayed>();

  async function retraceProcess(python: Python, since: number): Promise<Mismatch | undefined> {
    // The hosted container has neither.
    if (recording.plan.execution === 'hosted') await python.run('del job_input, as_of', { now: 0 });
    for (const cell of recording.cells) {
      const { id, number, code, began, printed } = cell;
      const calls = recording.callsOf(id);
      if (cell.since !== since || code === undefined || (!printed && calls.length === 0)) continue;
      const replayed = await replay(archive, recording, python, { code, began, calls, cutShort: !printed });
      replays.set(cell, replayed);
      const difference = compare(recording, cell, replayed);
      if (difference) return { kind: difference.kind, cell: number, message: `Cell ${number} ${difference.message}` };
      if (!printed) break;
    }
    return undefined;
  }

  for (const since of new Set(recording.cells.map((cell) => cell.since))) {
    const mismatch = await withPython(archive, recording, since, (python) => retraceProcess(python, since));
    if (mismatch) return { replays, mismatch };
  }
  return { replays, mismatch: undefined };
}

function compare(recording: Recording, { id, printed }: Cell, replayed: Replayed): Difference | undefined {
  const calls = recording.callsOf(id);
  const { end } = replayed;
  return (
    endDifference(replayed, calls.findLast(isSubmission), printed && printed.returnCode !== 0) ??
    missingCall(recording.run.id, calls, replayed) ??
    (end.type === 'finished' ? stdoutDifference(printed?.stdout ?? end.stdout, end.stdout) : undefined)
  );
}
