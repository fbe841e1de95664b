import { redactException, UsageError } from '../base/errors.js';
import { readBatch } from '../journal/batch-summaries.js';
import type { Sql } from '../journal/journal.js';
import { type RunRecord, readBatchTimes, readRunRecords } from '../journal/report-queries.js';
import { type Findings, findingsOf, findingsOfItems } from './findings.js';
import type { ItemRecord, Report } from './report.js';

type Head = Pick<Report, 'id' | 'job' | 'status' | 'error' | 'dryRun' | 'asOf' | 'startedAt' | 'endedAt' | 'usage'>;

/** What a report is about, and what it found. */
export type Subject = { head: Head; findings: Findings } & (
  | { kind: 'run'; runs: [RunRecord] }
  | { kind: 'batch'; runs: RunRecord[]; items: ItemRecord[] }
);

export async function readSubject(sql: Sql, id: string): Promise<Subject> {
  const runs = (await readRunRecords(sql, id)).map(discreet);
  const [first] = runs;
  if (first?.id === id) return { kind: 'run', runs: [first], head: headOf(first), findings: findingsOf(first.output) };

  const [batch, times] = [await readBatch(sql, id), await readBatchTimes(sql, id)];
  if (!batch || !times) throw new UsageError(`"${id}" has just been purged.`);
  const head = headOf({ ...discreet(batch), ...times });
  return { kind: 'batch', runs, head, items: runs.map(itemOf), findings: findingsOfItems(runs.filter(hasAnswer)) };
}

function discreet<Ended extends { error: string | null }>(ended: Ended): Ended {
  return { ...ended, error: ended.error && redactException(ended.error) };
}

function headOf({ id, job, status, error, dryRun, asOf, startedAt, endedAt, usage }: Head): Head {
  return { id, job, status, error, dryRun, asOf, startedAt, endedAt, usage };
}

function itemOf({
  id,
  input,
  status,
  queued,
  output,
  text,
  error,
  usage,
  recoveries,
  startedAt,
  endedAt,
}: RunRecord): ItemRecord {
  return { id, input, status: queued ? 'pending' : status, output, text, error, usage, recoveries, startedAt, endedAt };
}

function hasAnswer({ status }: RunRecord): boolean {
  return status === 'completed' || status === 'incomplete';
}
