import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import { hasEnded } from '../definitions/run.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import { readFiles } from '../journal/files.js';
import type { Journal, Sql } from '../journal/journal.js';
import { beginSnapshot, countPauses, readCallRecords, readTimedEntries } from '../journal/report-queries.js';
import { buildCellRecords } from './cells.js';
import { diffFindings } from './changes.js';
import { readCoverage } from './coverage.js';
import { readEffects } from './effects.js';
import type { Changes, FileRecord, Report } from './report.js';
import { type RunOrBatch, readRunOrBatch } from './run-or-batch.js';
import { buildTimeline } from './timeline.js';

export interface ReportOptions {
  /** The id of an earlier run or batch, to compare the findings with. */
  against?: string;
}

/** Reads a report from one snapshot of the journal. `withResults` adds what each successful call returned. */
export function readReport(journal: Journal, id: string, { against }: ReportOptions, withResults: boolean) {
  return journal.transaction(async (sql): Promise<Report> => {
    const reportedAt = await beginSnapshot(sql);
    const current = await readRunOrBatch(sql, id);
    const { runs, header, findings } = current;
    const runIds = runs.map((run) => run.id);
    const { effects, decisions } = await readEffects(sql, runIds);
    // A batch's report shows the code of only one item.
    const sampleRun = runs.find(({ status }) => status === 'completed') ?? runs.find(({ startedAt }) => startedAt);
    const entries = sampleRun ? await readTimedEntries(sql, sampleRun.id) : [];

    const common = {
      ...header,
      reportedAt,
      findings,
      changes: against === undefined ? null : compareFindings(await readRunOrBatch(sql, against), current),
      coverage: await readCoverage(sql, runIds),
      rounds: runs.reduce((sum, run) => sum + run.rounds, 0),
      recoveries: runs.reduce((sum, run) => sum + run.recoveries, 0),
      cells: buildCellRecords(entries),
      files: await readFileRecords(sql, runIds),
      effects,
      models: [...new Set(runs.flatMap(({ model, rounds }) => (model && rounds > 0 ? model : [])))],
      pinned: runs.some((run) => run.pinned),
      estimated: runs.some((run) => run.emulated),
    };
    if (current.kind === 'batch') {
      const pauses = await countPauses(sql, runIds);
      return { kind: 'batch', ...common, pauses, cellsOf: sampleRun?.id ?? null, items: current.items };
    }
    const [run] = current.runs;
    const calls = await readCallRecords(sql, id, withResults);
    const timeline = buildTimeline({ run, entries, calls, decisions, now: reportedAt });
    return { kind: 'run', ...common, input: run.input, output: run.output, text: run.text, timeline, calls };
  });
}

function compareFindings(earlier: RunOrBatch, current: RunOrBatch): Changes {
  const { id, status, asOf } = earlier.header;
  if (earlier.kind !== current.kind) {
    throw new UsageError(`"${id}" is a ${earlier.kind}, so it cannot be compared with a ${current.kind}.`);
  }
  const withoutOutput = [earlier, current].find((each) => each.kind === 'run' && each.runs[0].output === null);
  if (withoutOutput) {
    const { id, status } = withoutOutput.header;
    const hint = hasEnded(status) ? 'It needs an `output` schema and a submitted result.' : 'Wait for it to end.';
    throw new UsageError(`Run "${id}" is ${status}, and has no output to compare. ${hint}`);
  }
  // A row counts as gone only if the matching run or item in the current report completed.
  const completed = current.runs.filter((run) => run.status === 'completed');
  // The rows of a single run have no `item`, so they are all looked up under `undefined`.
  const checked = new Set(completed.map(({ input }) => digest(current.kind === 'batch' ? input : undefined)));
  const differences = diffFindings(earlier.findings, current.findings, ({ item }) => checked.has(digest(item)));
  return { against: { id, status, asOf }, ...differences };
}

async function readFileRecords(sql: Sql, runIds: string[]): Promise<FileRecord[]> {
  const files = await readFiles(sql, runIds, SIZE_LIMITS.runFiles);
  return files.map(({ content, problem, ...file }) => ({
    ...file,
    base64: content?.toString('base64') ?? null,
    problem: problem ?? (content ? null : `This report is at its size limit. See the report of ${file.runId}.`),
  }));
}
