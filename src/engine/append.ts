import { isKeyedByInput } from '../definitions/effect-key.js';
import type { NewCall } from '../journal/entries.js';
import { appendEntry } from '../journal/entries.js';
import type { EntryBody, Position } from '../journal/entry.js';
import type { Sql } from '../journal/journal.js';
import { readLostCalls } from '../journal/lost-calls.js';
import type { StartedRun } from '../journal/run-state.js';
import type { RequestedCall } from '../model/response.js';
import type { WorkerContext } from './context.js';
import { matchRepeats } from './repeats.js';
import { trackUnfinishedCells } from './unfinished-cells.js';

/** Journals the run's next entry. Returns false if another attempt has already written an entry with that number. */
export function append(
  sql: Sql,
  run: StartedRun,
  body: EntryBody,
  changes: Partial<Position>,
  calls?: NewCall[],
  msLeft?: number,
): Promise<boolean> {
  const position = { ...run.position, retries: run.retries, ...trackUnfinishedCells(run, body), ...changes };
  return appendEntry(sql, { runId: run.id, n: run.n + 1, body, position, calls, msLeft });
}

/** Journals the run's next entry with its calls. A call that repeats a lost call may reuse that call's outcome. */
export async function appendWithCalls(
  { journal, tools }: WorkerContext,
  run: StartedRun,
  body: EntryBody,
  changes: Partial<Position>,
  requested: RequestedCall[],
  deadline?: number,
): Promise<boolean> {
  const { seq, lastCut } = run.position;
  const hasInputKey = (name: string) => {
    const registered = tools.find(run.job, name);
    return registered && isKeyedByInput(registered.tool);
  };
  // Each tool's calls get consecutive numbers, so that they reach the workflow as one range.
  let calls: NewCall[] = requested
    .toSorted((a, b) => Number(a.tool > b.tool) - Number(a.tool < b.tool))
    .map((call, index) => ({ ...call, seq: seq + index + 1, keyedByInput: hasInputKey(call.tool) }));
  if (lastCut && calls.length > 0) {
    const digests = calls.map((call) => call.digest);
    calls = matchRepeats(calls, await readLostCalls(journal, run.id, digests, lastCut.seq), {
      byRetry: lastCut.byRetry,
      recoveriesWithoutProgress: lastCut.barren,
      isLongRunning: (tool) => tools.find(run.job, tool)?.tool.longRunning ?? false,
    });
  }
  const counts = { seq: seq + calls.length, calls: run.position.calls + calls.filter((call) => !call.repeats).length };
  return append(journal, run, body, { ...changes, ...counts }, calls, deadline && deadline - performance.now());
}
