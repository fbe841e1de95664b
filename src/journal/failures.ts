import type { Outcome } from './calls.js';
import type { Sql } from './journal.js';

export interface Failure {
  seq: number;
  useId: string;
  cell: string | null;
  tool: string;
  input: unknown;
  result: string;
  detail: string | null;
  /** The number of failures in the run, including those beyond the limit. */
  total: number;
}

/** SQL that tests whether a call left its work undone: it failed, was refused, or was declined unexpectedly. */
export const LEFT_UNDONE = `(state in ('failed', 'refused') or unexpected)`;

/**
 * Returns the first `limit` calls that make a run incomplete. A call that left its work undone no longer counts once a
 * later call with the same input or effect succeeds or is declined as expected, or once it is marked as corrected.
 */
export function readFailures(sql: Sql, runId: string, limit: number): Promise<Failure[]> {
  const lastAnswer = `max(entry) filter (where state <> 'open' and not ${LEFT_UNDONE})`;
  return sql.query(
    `with calls as not materialized (
       select * from durable_ptc._calls where run_id = $1
     ), with_answers as (
       select seq, ${LEFT_UNDONE} and not repeated and not corrected as undone,
         ${lastAnswer} over (partition by digest) >= entry
           or ${lastAnswer} over (partition by coalesce(effect_id, digest)) > entry as answered_later
       from calls where exists (select from calls where ${LEFT_UNDONE})
     ), failures as (
       select seq, count(*) over () as total from with_answers where undone and answered_later is not true order by seq limit $2
     )
     select seq, use_id as "useId", cell, tool, input, result, detail, total from failures join calls using (seq) order by seq`,
    [runId, limit],
  );
}

export interface SettledCall {
  seq: number;
  entry: number;
  /** The entry in which the run first made a call with this tool and input. */
  firstEntry: number;
  /** The id of the call's cell or, for a direct call, the number of its entry. */
  step: string;
  tool: string;
  input: unknown;
  digest: string;
  state: Outcome['state'];
  /** Whether the call left its work undone. */
  undone: boolean;
  /** Whether the call is a write that got as far as the ledger. */
  hasEffect: boolean;
}

/** Returns the run's calls in order, but only if one was refused or declined, and so may have been corrected. */
export function readCallsToCorrect(sql: Sql, runId: string): Promise<SettledCall[]> {
  return sql.query(
    `with calls as (
       select seq, entry, cell, tool, input, digest, state, unexpected, effect_id, repeated,
         min(entry) over (partition by digest) as first_entry
       from durable_ptc._calls
       where run_id = $1 and exists (
         select from durable_ptc._calls where run_id = $1 and (state = 'refused' or unexpected) and not repeated)
     )
     select seq, entry, first_entry as "firstEntry", coalesce(cell, entry::text) as step, tool, input, digest, state,
       ${LEFT_UNDONE} as undone, effect_id is not null as "hasEffect"
     from calls where state <> 'open' and not repeated
     order by seq`,
    [runId],
  );
}

/** Marks these calls as corrected, and clears the mark on all others, because a retried run is checked again. */
export async function markCorrected(sql: Sql, runId: string, seqs: number[]): Promise<void> {
  await sql.query(
    `update durable_ptc._calls set corrected = not corrected
     where run_id = $1 and corrected <> (seq in (select unnest($2::int[])))`,
    [runId, seqs],
  );
}

export interface CellCall {
  /** Null for a direct call. */
  cell: string | null;
  tool: string;
  entry: number;
  /** Null for a read, and for a write that was refused before it reached the ledger. */
  effectId: string | null;
}

/**
 * Returns the run's calls in order, except `submit_result`. Of a cell's reads with one tool, only the last is listed.
 */
export function readCellCalls(sql: Sql, runId: string): Promise<CellCall[]> {
  return sql.query(
    `select cell, tool, max(entry) as entry, effect_id as "effectId" from durable_ptc._calls
     where run_id = $1 and tool <> 'submit_result' group by cell, tool, effect_id order by 3`,
    [runId],
  );
}
