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
  /** Whether the world may have moved on since this call saw it. */
  stale: boolean;
}

/** Marks the calls of `cells`, and the direct calls from `cut` on, as lost. */
export async function markCallsLost(
  sql: Sql,
  runId: string,
  cells: string[],
  cut: Cut | undefined,
  stale: boolean,
): Promise<void> {
  await sql.query(
    `update durable_ptc._calls set lost = case when $5 then 'stale' else coalesce(lost, 'fresh') end
     where run_id = $1 and not repeated
       and (lost is not null or cell = any($2) or (cell is null and (entry, block) >= ($3::int, $4::int)))`,
    [runId, cells, cut?.entry, cut?.block, stale],
  );
}

/**
 * The lost calls with these digests that nothing has repeated yet, in recorded order. An effect that is new since
 * call `cutSeq` makes them stale, but for those that come before a lost write: it must get the input that it had.
 */
export function readLostCalls(sql: Sql, runId: string, digests: string[], cutSeq: number): Promise<LostCall[]> {
  return sql.query(
    `select seq, tool, digest, cell is null as direct, state, effect_id is not null as write,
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

/** Whether more than `ms` have ever gone by, since entry `from`, with no new entry and no call settled. */
export async function hasIdleGap(sql: Sql, runId: string, from: number, ms: number): Promise<boolean> {
  const rows = await sql.query(
    `with moments(at) as (
       select created_at from durable_ptc._entries where run_id = $1 and n >= $2
       union all select settled_at from durable_ptc._calls where run_id = $1 and entry >= $2
       union all select clock_timestamp()
     ), gaps(gap) as (select at - lag(at) over (order by at) from moments)
     select from gaps where gap > $3::float8 * interval '1 ms' limit 1`,
    [runId, from, ms],
  );
  return rows.length > 0;
}

/** Whether any call after `seq` came to an outcome that a repeat could use. */
export async function hasProgressSince(sql: Sql, runId: string, seq: number): Promise<boolean> {
  const rows = await sql.query(
    `select from durable_ptc._calls
     where run_id = $1 and seq > $2 and not copied and state in ('succeeded', 'declined') limit 1`,
    [runId, seq],
  );
  return rows.length > 0;
}
