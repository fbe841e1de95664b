import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import { hasEnded } from '../definitions/run.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import { readFiles } from '../journal/files.js';
import type { Journal, Sql } from '../journal/journal.js';
import {
  beginSnapshot,
  readCallRecords,
  readDecisionRecords,
  readTimedEntries,
  readWrites,
  tallyPauses,
} from '../journal/report-queries.js';
import { cellsOf } from './cells.js';
import { differencesOf } from './changes.js';
import { readCoverage } from './coverage.js';
import { effectsOf } from './effects.js';
import type { Changes, FileRecord, Report } from './report.js';
import { readSubject, type Subject } from './subject.js';
import { timelineOf } from './timeline.js';

export interface ReportOptions {
  /** The id of an earlier run or batch, to set the findings against. */
  against?: string;
}

/** The evidence of a run or a batch, as it stands at one moment. `results` adds what each successful call returned. */
export function readReport(
  journal: Journal,
  id: string,
  { against }: ReportOptions,
  results: boolean,
): Promise<Report> {
  return journal.transaction(async (sql) => {
    const reportedAt = await beginSnapshot(sql);
    const subject = await readSubject(sql, id);
    const { runs, head, findings } = subject;
    const runIds = runs.map((run) => run.id);
    const writes = await readWrites(sql, runIds);
    const doers = writes.flatMap(({ ledgerRun }) => ledgerRun ?? []);
    const digests = writes.map((write) => write.digest);
    const decisions = await readDecisionRecords(sql, [...runIds, ...doers], digests);
    const shown = runs.find(({ status }) => status === 'completed') ?? runs.find(({ startedAt }) => startedAt);
    const entries = shown ? await readTimedEntries(sql, shown.id) : [];

    const evidence = {
      ...head,
      reportedAt,
      findings,
      changes: against === undefined ? null : changesOf(await readSubject(sql, against), subject),
      coverage: await readCoverage(sql, runIds),
      rounds: runs.reduce((sum, run) => sum + run.rounds, 0),
      recoveries: runs.reduce((sum, run) => sum + run.recoveries, 0),
      cells: cellsOf(entries),
      files: await filesOf(sql, runIds),
      effects: effectsOf(writes, decisions),
      models: [...new Set(runs.flatMap(({ model, rounds }) => (model && rounds > 0 ? model : [])))],
      pinned: runs.some((run) => run.pinned),
      estimated: runs.some((run) => run.emulated),
    };
    if (subject.kind === 'batch') {
      const pauses = await tallyPauses(sql, runIds);
      return { kind: 'batch', ...evidence, pauses, cellsOf: shown?.id ?? null, items: subject.items };
    }
    const [run] = subject.runs;
    const calls = await readCallRecords(sql, id, results);
    const timeline = timelineOf({ run, entries, calls, decisions, now: reportedAt });
    return { kind: 'run', ...evidence, input: run.input, output: run.output, text: run.text, timeline, calls };
  });
}

function changesOf(earlier: Subject, subject: Subject): Changes {
  const { id, status, asOf } = earlier.head;
  if (earlier.kind !== subject.kind) {
    throw new UsageError(`"${id}" is a ${earlier.kind}, and a ${subject.kind} can only be set against another one.`);
  }
  const empty = [earlier, subject].find((each) => each.kind === 'run' && each.runs[0].output === null);
  if (empty) {
    const why = hasEnded(empty.head.status)
      ? 'Only a job with an `output` schema has, if it gets that far.'
      : 'Wait for it.';
    throw new UsageError(`Run "${empty.head.id}" is ${empty.head.status}, and has no output to compare. ${why}`);
  }
  // A finding is gone only if the work that found it has been done again, in full.
  const completed = subject.runs.filter((run) => run.status === 'completed');
  const checked = new Set(completed.map(({ input }) => digest(subject.kind === 'batch' ? input : undefined)));
  const differences = differencesOf(earlier.findings, subject.findings, ({ item }) => checked.has(digest(item)));
  return { against: { id, status, asOf }, ...differences };
}

async function filesOf(sql: Sql, runIds: string[]): Promise<FileRecord[]> {
  const files = await readFiles(sql, runIds, SIZE_LIMITS.runFiles);
  return files.map(({ content, problem, ...file }) => ({
    ...file,
    base64: content?.toString('base64') ?? null,
    problem: problem ?? (content ? null : `It is saved, but this report is full. The report of ${file.runId} has it.`),
  }));
}
