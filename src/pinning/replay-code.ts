import { groupBy } from '../base/group-by.js';
import { callDigest } from '../definitions/ids.js';
import { type RecordedCall, readCallResults } from '../journal/recorded-calls.js';
import type { CellEvent, Python } from '../sandbox/python.js';
import { startRunPython } from '../sandbox/run-python.js';
import type { Recording } from './recording.js';

interface ReplayRequest {
  code: string;
  /** The entry that sets the time on the code's clock when it starts. */
  startEntry: number;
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

  let event = await python.run(request.code, { now: recording.clockAt(request.startEntry), replay: true });
  while (event.type === 'paused') {
    const seqs: number[] = [];
    let lastEntry = 0;
    for (const call of event.calls) {
      const recorded = unusedByDigest.get(callDigest(call))?.pop();
      if (!recorded) return { end: { type: 'unrecorded_call', call }, callsMade };
      callsMade.push(recorded);
      seqs.push(recorded.seq);
      lastEntry = Math.max(lastEntry, recorded.entry);
    }
    if (shouldStop()) return { end: { type: 'reached_last_call' }, callsMade };
    const results = (await readCallResults(recording.journal, recording.run.id, seqs)).map((text) => ({ text }));
    event = await python.resume(results, { now: recording.clockAt(lastEntry + 1), replay: true });
  }
  return { end: event, callsMade };
}

/** Calls `use` with a Python process like the one that the run started after entry `processStart`, then closes it. */
export async function withPython<T>(recording: Recording, processStart: number, use: (python: Python) => Promise<T>) {
  const { config, run, plan, globals } = recording;
  const python = await startRunPython(config, { id: run.id, tools: plan.functions, ...globals }, processStart);
  return use(python).finally(() => python.close());
}
