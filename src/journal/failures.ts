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

/**
 * Returns the first `limit` calls that make a run incomplete. A failed call no longer counts once the same call
 * succeeds or is declined. A refused call no longer counts once a later cell or turn calls its tool with no refusal.
 */
export function readFailures(sql: Sql, runId: string, limit: number): Promise<Failure[]> {
  return sql.query(
    `with calls as not materialized (
       select * from durable_ptc._calls where run_id = $1
     ), with_steps as (
       select seq, state, repeated,
         max(entry) filter (where state in ('succeeded', 'declined')) over (partition by digest) >= entry as answered,
         tool, bool_or(state = 'refused') over step as step_refused, min(seq) over step as step_start
       from calls
       where exists (select from calls where state in ('failed', 'refused'))
       window step as (partition by tool, case when tool = 'submit_result' then seq::text else coalesce(cell, entry::text) end)
     ), with_corrections as (
       select *, max(step_start) filter (where not step_refused) over (partition by tool) > seq as corrected from with_steps
     ), failures as (
       select seq, count(*) over () as total from with_corrections
       where not repeated and ((state = 'failed' and answered is not true) or (state = 'refused' and corrected is not true))
       order by seq limit $2
     )
     select seq, use_id as "useId", cell, tool, input, result, detail, total from failures join calls using (seq) order by seq`,
    [runId, limit],
  );
}
