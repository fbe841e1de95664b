// What a replay reads of a finished run.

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

/** The answered calls outside lost cells, in the order in which they were asked, without their results. */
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
     from unnest($2::int[]) with ordinality wanted(seq, place) order by place`,
    [runId, seqs],
  );
  return rows.map(({ result }) => String(result));
}

/** When each entry was written, by its number, in epoch milliseconds. */
export async function readEntryTimes(sql: Sql, runId: string): Promise<Map<number, number>> {
  const rows = await sql.query<{ n: number; at: Date }>(
    'select n, created_at as at from durable_ptc._entries where run_id = $1',
    [runId],
  );
  return new Map(rows.map(({ n, at }) => [n, at.getTime()]));
}
