// The one replay behind `pin` and `verify`.

import { groupBy } from '../base/group-by.js';
import { callDigest } from '../definitions/ids.js';
import { type RecordedCall, readCallResults } from '../journal/recorded-calls.js';
import { readScriptGlobals } from '../journal/script-globals.js';
import type { CellEvent, Python } from '../sandbox/python.js';
import { startRunPython } from '../sandbox/run-python.js';
import type { Archive, Recording } from './recording.js';

export interface Take {
  code: string;
  /** The entry whose clock the code begins with. */
  began: number;
  /** The calls that may answer it, each of them once. */
  calls: RecordedCall[];
  /** For a cell that was stopped at a limit: goes no further than its last call. */
  cutShort?: boolean;
}

export interface Replayed {
  end:
    | Exclude<CellEvent, { type: 'paused' }>
    | { type: 'unrecorded'; call: { tool: string; input: unknown } }
    | { type: 'cut short' };
  /** The recorded calls that the code asked for, in the order in which it did. */
  asked: RecordedCall[];
}

export async function withPython<Result>(
  archive: Archive,
  { run, plan }: Recording,
  since: number,
  use: (python: Python) => Promise<Result>,
): Promise<Result> {
  const globals = await readScriptGlobals(archive.journal, run.id);
  const python = await startRunPython(archive.config, { id: run.id, tools: plan.functions, ...globals }, since);
  return use(python).finally(() => python.close());
}

/**
 * Runs code, and answers its calls from the journal. They are matched by tool and input, since the hosted container
 * orders and groups a cell's calls in its own way.
 */
export async function replay(archive: Archive, recording: Recording, python: Python, take: Take): Promise<Replayed> {
  const lines = groupBy(take.calls.toReversed(), callDigest);
  const asked: RecordedCall[] = [];
  const isSpent = () => take.cutShort && asked.length === take.calls.length;
  if (isSpent()) return { end: { type: 'cut short' }, asked };

  let event = await python.run(take.code, { now: recording.clockAt(take.began), replay: true });
  while (event.type === 'paused') {
    const seqs: number[] = [];
    let entry = 0;
    for (const call of event.calls) {
      const recorded = lines.get(callDigest(call))?.pop();
      if (!recorded) return { end: { type: 'unrecorded', call }, asked };
      asked.push(recorded);
      seqs.push(recorded.seq);
      entry = Math.max(entry, recorded.entry);
    }
    if (isSpent()) return { end: { type: 'cut short' }, asked };
    const answers = (await readCallResults(archive.journal, recording.run.id, seqs)).map((text) => ({ text }));
    event = await python.resume(answers, { now: recording.clockAt(entry + 1), replay: true });
  }
  return { end: event, asked };
}
