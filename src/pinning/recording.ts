import { UsageError } from '../base/errors.js';
import { groupBy } from '../base/group-by.js';
import type { Config } from '../definitions/config.js';
import type { Run } from '../definitions/run.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { readEntries } from '../journal/entries.js';
import type { Sql } from '../journal/journal.js';
import type { Plan } from '../journal/plan.js';
import { type RecordedCall, readEntryTimes, readRecordedCalls } from '../journal/recorded-calls.js';
import { readRunState } from '../journal/run-state.js';
import { type Cells, cellsOf } from './cells.js';

/** All that a replay may use: no tool and no model. */
export interface Archive {
  config: Config;
  journal: Sql;
}

/** What the journal holds of a run that came to an answer. */
export interface Recording extends Cells {
  run: Run;
  plan: Plan;
  /** Whether a pinned script, and not Claude, gave the answer. */
  pinned: boolean;
  calls: RecordedCall[];
  /** By the cell's id, and under null those that Claude made directly. */
  callsOf(cell: string | null): RecordedCall[];
  /** The call whose input became the run's output. */
  submission: RecordedCall | undefined;
  /** What the clock showed in the step that an entry records. Of a hosted cell, that is known only roughly. */
  clockAt(entry: number): number;
}

export async function readRecording({ journal }: Archive, run: Run): Promise<Recording> {
  const standing = await readRunState(journal, run.id);
  if (!standing?.plan || (run.status !== 'completed' && run.status !== 'incomplete')) {
    throw new UsageError(`Run "${run.id}" is ${run.status}. Only a run that has come to an answer can be replayed.`);
  }
  const [entries, calls, clock] = await Promise.all([
    readEntries(journal, run.id),
    readRecordedCalls(journal, run.id),
    readEntryTimes(journal, run.id),
  ]);
  for (const { n, body } of entries) if ('now' in body) clock.set(n, body.now);

  const byCell = groupBy(calls, ({ cell }) => cell);
  return {
    ...cellsOf(entries),
    run,
    plan: standing.plan,
    pinned: standing.position.pinned,
    calls,
    callsOf: (cell) => byCell.get(cell) ?? [],
    submission: calls.findLast(isSubmission),
    clockAt: (entry) => clock.get(Math.min(entry, standing.n)) ?? 0,
  };
}

export function isSubmission({ tool, state }: RecordedCall): boolean {
  return tool === SUBMIT_RESULT && state === 'succeeded';
}
