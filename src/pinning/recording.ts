import { UsageError } from '../base/errors.js';
import { groupBy } from '../base/group-by.js';
import type { Config } from '../definitions/config.js';
import type { Run } from '../definitions/run.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { readEntries } from '../journal/entries.js';
import type { Sql } from '../journal/journal.js';
import { type RecordedCall, readEntryTimes, readRecordedCalls } from '../journal/recorded-calls.js';
import { readRunState } from '../journal/run-state.js';
import { readScriptGlobals } from '../journal/script-globals.js';
import { getProcessOptions } from './process-options.js';
import { extractCells } from './recorded-cells.js';

export interface ReplayContext {
  config: Config;
  journal: Sql;
}

export type Recording = Awaited<ReturnType<typeof readRecording>>;

/** Reads everything that is needed to replay a run without calling a tool or the model. The run must have an answer. */
export async function readRecording({ config, journal }: ReplayContext, run: Run) {
  const state = await readRunState(journal, run.id);
  if (!state?.plan || (run.status !== 'completed' && run.status !== 'incomplete')) {
    throw new UsageError(`Run "${run.id}" is ${run.status}. Only a completed or incomplete run can be replayed.`);
  }
  const [entries, calls, entryTimes, globals] = await Promise.all([
    readEntries(journal, run.id),
    readRecordedCalls(journal, run.id),
    readEntryTimes(journal, run.id),
    readScriptGlobals(journal, run.id),
  ]);
  for (const { n, body } of entries) if ('now' in body) entryTimes.set(n, body.now);

  const callsByCell = groupBy(calls, ({ cell }) => cell);
  return {
    config,
    journal,
    run,
    job: config.jobs.find(({ name }) => name === run.job),
    plan: state.plan,
    globals,
    ...extractCells(entries),
    /** Returns the options with which the run started its process after entry `since`. */
    processOptions: (since: number) => getProcessOptions(entries, since, globals.input),
    /** Whether the answer came from a pinned script rather than from Claude. */
    pinned: state.position.pinned,
    calls,
    directCalls: callsByCell.get(null) ?? [],
    callsOf: (cellId: string) => callsByCell.get(cellId) ?? [],
    /** The call whose input became the run's output. */
    submission: calls.findLast(isSubmission),
    /** Returns the time that the code saw in the step that an entry records. For a hosted cell, it is approximate. */
    clockAt: (entry: number) => entryTimes.get(Math.min(entry, state.n)) ?? 0,
  };
}

export function isSubmission({ tool, state }: RecordedCall): boolean {
  return tool === SUBMIT_RESULT && state === 'succeeded';
}
