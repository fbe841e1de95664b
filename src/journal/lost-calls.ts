import type { Outcome } from './calls.js';
import type { Cut } from './entry.js';
import type { Sql } from './journal.js';

export interface LostCall {
  seq: number;
  tool: string;
  digest: string;
  direct: boolean;
  state: 'open' | Outcome['state'];
  write: boolean;
  unexpected: boolean;
  /** Whether the data that this call read may have changed since. */
  stale: boolean;
}

/** Marks as lost the calls of `cells`, and the direct calls at or after `cut`, where the transcript is truncated. */
export async function markCallsLost(sql: Sql, runId: string, cells: string[], cut: Cut | undefined, stale: boolean) {
  await sql.query(
    `update durable_ptc._calls set lost = case when $5 then 'stale' else coalesce(lost, 'fresh') end
     where run_id = $1 and not repeated
       and (lost is not null or cell = any($2) or (cell is null and (entry, block) >= ($3::int, $4::int)))`,
    [runId, cells, cut?.entry, cut?.block, stale],
  );
}

/**
 * Returns the lost calls with these digests that have not been repeated, in recorded order. If the run has made a
 * new write since call `cutSeq`, the lost reads are stale. Reads that came before a lost write stay fresh, so that the
 * rerun script computes the same input for that write. `origin` is the number of the first call that a call repeats.
 */
export function readLostCalls(sql: Sql, runId: string, digests: string[], cutSeq: number): Promise<LostCall[]> {
  return sql.query(
    `select seq, tool, digest, cell is null as direct, state, effect_id is not null as write, unexpected,
       lost = 'stale' or (
         exists (
           select from durable_ptc._effects where run_id = $1 and seq > $3 and state = 'done')
         and origin > (
           select coalesce(max(origin), 0) from durable_ptc._calls
           where run_id = $1 and effect_id is not null and state = 'succeeded' and lost is not null and not repeated)
       ) as stale
     from durable_ptc._calls
     where run_id = $1 and digest = any($2) and lost is not null and not repeated order by origin`,
    [runId, digests, cutSeq],
  );
}

/** Returns whether, since entry `from`, more than `ms` ever passed with no new entry and no settled call. */
export async function hasIdleGap(sql: Sql, runId: string, from: number, ms: number): Promise<boolean> {
  const rows = await sql.query(
    `with events(at) as (
       select created_at from durable_ptc._entries where run_id = $1 and n >= $2
       union all select settled_at from durable_ptc._calls where run_id = $1 and entry >= $2
       union all select clock_timestamp()
     ), gaps(gap) as (select at - lag(at) over (order by at) from events)
     select from gaps where gap > $3::float8 * interval '1 ms' limit 1`,
    [runId, from, ms],
  );
  return rows.length > 0;
}

/** Returns whether any call after `seq` really ran, and succeeded or was declined. A `copied` call did not run. */
export async function hasProgressSince(sql: Sql, runId: string, seq: number): Promise<boolean> {
  const rows = await sql.query(
    `select from durable_ptc._calls
     where run_id = $1 and seq > $2 and not copied and state in ('succeeded', 'declined') limit 1`,
    [runId, seq],
  );
  return rows.length > 0;
}
