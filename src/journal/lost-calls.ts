import type { Outcome } from '../definitions/outcome.js';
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
export async function loseCalls(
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
 * The lost calls with these digests that nothing has repeated yet, in recorded order. The same code asks for all of
 * them again before it asks for anything new, so a new write after call `cutSeq` makes those that are left stale.
 */
export function readLostCalls(sql: Sql, runId: string, digests: string[], cutSeq: number): Promise<LostCall[]> {
  return sql.query(
    `select seq, tool, digest, cell is null as direct, state, effect_id is not null as write,
       lost = 'stale' or exists (
         select from durable_ptc._calls
         where run_id = $1 and seq > $3 and effect_id is not null and state = 'succeeded' and not copied) as stale
     from durable_ptc._calls
     where run_id = $1 and digest = any($2) and lost is not null and not repeated order by origin`,
    [runId, digests, cutSeq],
  );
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
