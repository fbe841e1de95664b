import { groupBy } from '../base/group-by.js';
import { callDigest } from '../definitions/ids.js';
import { type RecordedCall, readCallResults } from '../journal/recorded-calls.js';
import type { CellEvent, CellStart, FieldPath, Python } from '../sandbox/python.js';
import { type ProcessOptions, startRunPython } from '../sandbox/run-python.js';
import type { Recording } from './recording.js';

interface ReplayRequest {
  code: string;
  /** The entry that sets the time on the code's clock when it starts. */
  startEntry: number;
  cellStarts?: CellStart[];
  /** The recorded calls that can answer the code's calls. Each is used at most once. */
  calls: RecordedCall[];
  /** Ends the replay at the last recorded call. This is for a cell that was stopped at a limit. */
  stopAtLastCall?: boolean;
}

export interface ReplayResult {
  end:
    | Exclude<CellEvent, { type: 'paused' }>
    | { type: 'unrecorded_call'; call: { tool: string; input: unknown } }
    | { type: 'reached_last_call' };
  /** The recorded calls that the code made, in the order in which it made them. */
  callsMade: RecordedCall[];
  /** The watched fields that the code had not read by its first write or, if it made none, by its end. */
  unreadFields?: FieldPath[];
}

/**
 * Runs code and answers its calls from the journal. Calls are matched by tool and input rather than by position,
 * because the hosted container orders and groups a cell's calls differently.
 */
export async function replayCode(recording: Recording, python: Python, request: ReplayRequest): Promise<ReplayResult> {
  const unusedByDigest = groupBy(request.calls.toReversed(), callDigest);
  const callsMade: RecordedCall[] = [];
  const shouldStop = () => request.stopAtLastCall && callsMade.length === request.calls.length;
  if (shouldStop()) return { end: { type: 'reached_last_call' }, callsMade };

  let unreadAtFirstWrite: FieldPath[] | undefined;
  const clock = { now: recording.clockAt(request.startEntry), replay: true };
  let event = await python.run(request.code, clock, request.cellStarts);
  while (event.type === 'paused') {
    const seqs: number[] = [];
    let lastEntry = 0;
    for (const call of event.calls) {
      const recorded = unusedByDigest.get(callDigest(call))?.pop();
      if (!recorded) return { end: { type: 'unrecorded_call', call }, callsMade };
      callsMade.push(recorded);
      if (isWrite(recording, recorded)) unreadAtFirstWrite ??= python.unreadFields;
      seqs.push(recorded.seq);
      lastEntry = Math.max(lastEntry, recorded.entry);
    }
    if (shouldStop()) return { end: { type: 'reached_last_call' }, callsMade };
    const results = (await readCallResults(recording.journal, recording.run.id, seqs)).map((text) => ({ text }));
    event = await python.resume(results, { now: recording.clockAt(lastEntry + 1), replay: true });
  }
  return { end: event, callsMade, unreadFields: unreadAtFirstWrite ?? python.unreadFields };
}

/** A write that was rejected or refused has no effect in the ledger, so the tool's definition is checked too. */
function isWrite({ job }: Recording, { tool, write }: RecordedCall): boolean {
  return write || (job?.tools.some(({ name, effect }) => name === tool && effect !== 'read') ?? false);
}

/** Calls `use` with a Python process like one that the run used, then closes it. */
export async function withPython<T>(
  recording: Recording,
  options: ProcessOptions,
  use: (python: Python) => Promise<T>,
) {
  const { config, run, plan, globals } = recording;
  const python = await startRunPython(config, { id: run.id, tools: plan.functions, ...globals }, options);
  return use(python).finally(() => python.close());
}
