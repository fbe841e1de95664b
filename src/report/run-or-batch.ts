import { UsageError } from '../base/errors.js';
import { redactException } from '../definitions/run.js';
import { readBatch } from '../journal/batch-summaries.js';
import type { Sql } from '../journal/journal.js';
import { type RunRecord, readBatchTimes, readRunRecords } from '../journal/report-queries.js';
import { extractBatchFindings, extractFindings, type Findings } from './findings.js';
import type { ItemRecord, ReportHeader } from './report.js';

export type RunOrBatch = { header: ReportHeader; findings: Findings } & (
  | { kind: 'run'; runs: [RunRecord] }
  | { kind: 'batch'; runs: RunRecord[]; items: ItemRecord[] }
);

export async function readRunOrBatch(sql: Sql, id: string): Promise<RunOrBatch> {
  const runs = (await readRunRecords(sql, id)).map(redactError);
  const [run] = runs;
  if (run?.id === id) return { kind: 'run', runs: [run], header: toHeader(run), findings: extractFindings(run.output) };

  const [batch, times] = [await readBatch(sql, id), await readBatchTimes(sql, id)];
  if (!batch || !times) throw new UsageError(`"${id}" has just been purged.`);
  const header = toHeader({ ...redactError(batch), ...times });
  const answered = runs.filter(({ status }) => status === 'completed' || status === 'incomplete');
  return { kind: 'batch', runs, header, items: runs.map(toItemRecord), findings: extractBatchFindings(answered) };
}

function redactError<T extends { error: string | null }>(record: T): T {
  return { ...record, error: record.error && redactException(record.error) };
}

function toHeader({ id, job, status, error, dryRun, asOf, startedAt, endedAt, usage }: ReportHeader): ReportHeader {
  return { id, job, status, error, dryRun, asOf, startedAt, endedAt, usage };
}

function toItemRecord(run: RunRecord): ItemRecord {
  const { id, input, status, queued, output, text, error, usage, recoveries, startedAt, endedAt } = run;
  return { id, input, status: queued ? 'pending' : status, output, text, error, usage, recoveries, startedAt, endedAt };
}
