import { callDigest } from '../definitions/ids.js';
import { appendEntry, type NewCall } from '../journal/entries.js';
import type { EntryBody, Position } from '../journal/entry.js';
import type { Sql } from '../journal/journal.js';
import { readLostCalls } from '../journal/lost-calls.js';
import type { StartedRun } from '../journal/run-state.js';
import type { Workshop } from './context.js';
import { matchRepeats } from './repeats.js';

export type Asked = Omit<NewCall, 'seq' | 'repeats'>;

export function askedCall(call: Omit<Asked, 'digest'>): Asked {
  return { ...call, digest: callDigest(call) };
}

/** Writes the run's next entry. False if another attempt has. */
export function append(
  sql: Sql,
  run: StartedRun,
  body: EntryBody,
  changes: Partial<Position>,
  calls?: NewCall[],
  msLeft?: number,
): Promise<boolean> {
  const position = { ...run.position, retries: run.retries, ...changes };
  return appendEntry(sql, { runId: run.id, n: run.n + 1, body, position, calls, msLeft });
}

/** Writes the run's next entry with its calls. Those that repeat a lost call get its outcome here and now. */
export async function appendWithCalls(
  { journal, catalog }: Workshop,
  run: StartedRun,
  body: EntryBody,
  changes: Partial<Position>,
  asked: Asked[],
  deadline?: number,
): Promise<boolean> {
  const { seq, lastCut } = run.position;
  // Each tool's calls get consecutive numbers, so that the workflow can be told of them as one range.
  let calls: NewCall[] = asked
    .toSorted((a, b) => Number(a.tool > b.tool) - Number(a.tool < b.tool))
    .map((call, index) => ({ ...call, seq: seq + index + 1 }));
  if (lastCut && calls.length > 0) {
    const lost = await readLostCalls(
      journal,
      run.id,
      calls.map((call) => call.digest),
      lastCut.seq,
    );
    const isLongRunning = (tool: string) => catalog.find(run.job, tool)?.tool.longRunning ?? false;
    calls = matchRepeats(calls, lost, { ...lastCut, isLongRunning });
  }
  const counts = { seq: seq + calls.length, calls: run.position.calls + calls.filter((call) => !call.repeats).length };
  return append(journal, run, body, { ...changes, ...counts }, calls, deadline && deadline - performance.now());
}
