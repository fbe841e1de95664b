// The queries with which a replay reads a finished run.

import type { Outcome } from './calls.js';
import type { Sql } from './journal.js';

export interface RecordedCall {
  seq: number;
  entry: number;
  /** Null for a direct call. */
  cell: string | null;
  tool: string;
  input: unknown;
  state: Outcome['state'];
  write: boolean;
}

/** Returns the answered calls outside lost cells, without their results, in the order in which they were made. */
export function readRecordedCalls(sql: Sql, runId: string): Promise<RecordedCall[]> {
  return sql.query(
    `select seq, entry, cell, tool, input, state, effect_id is not null or skipped as write
     from durable_ptc._calls where run_id = $1 and lost is null and state <> 'open' order by entry, block`,
    [runId],
  );
}

export async function readCallResults(sql: Sql, runId: string, seqs: number[]): Promise<string[]> {
  const rows = await sql.query<{ result: unknown }>(
    `select (select result from durable_ptc._calls where run_id = $1 and seq = wanted.seq) as result
     from unnest($2::int[]) with ordinality wanted(seq, ordinal) order by ordinal`,
    [runId, seqs],
  );
  return rows.map(({ result }) => String(result));
}

/** Returns when each entry was written, in epoch milliseconds, keyed by entry number. */
export async function readEntryTimes(sql: Sql, runId: string): Promise<Map<number, number>> {
  const rows = await sql.query<{ n: number; at: Date }>(
    'select n, created_at as at from durable_ptc._entries where run_id = $1',
    [runId],
  );
  return new Map(rows.map(({ n, at }) => [n, at.getTime()]));
}
