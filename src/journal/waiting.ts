// Only the view `_waiting` says whether a call waits for a person. It is derived from `_calls.waits`, the decisions and
// the ledger. The columns `waiting_since`, `decided` and `asleep` of `_runs` only stop the run's clock and let a batch
// skip the item.

import { callId } from '../definitions/ids.js';
import type { EarlierWrite, WaitingCall } from '../definitions/run.js';
import type { Sql } from './journal.js';
import { toIso } from './journal.js';

export interface WaitingRow extends Omit<WaitingCall, 'call' | 'earlier' | 'rejections'> {
  earlier: EarlierWrite | null;
  rejections: WaitingCall['rejections'] | null;
  effectId: string | null;
  runId: string;
  seq: number;
  digest: string;
  announced: boolean;
}

/**
 * Returns SQL that tests whether a run has a waiting call `w` that meets the condition. `offset 0` is a planner fence:
 * PostgreSQL then looks up each outer row by index, and does not compute the whole view in order to join it.
 */
export function waitingCallExists(runId: string, condition = 'true'): string {
  return `exists (select from durable_ptc._waiting w where w.run_id = ${runId} and ${condition} offset 0)`;
}

export async function markWaiting(
  sql: Sql,
  call: Pick<WaitingRow, 'runId' | 'seq'>,
  reason: WaitingRow['reason'],
  effect?: { id: string; keyDigest?: string; resembles?: string },
): Promise<void> {
  await sql.query(
    `update durable_ptc._calls set waits = $3, effect_id = $4, key_digest = $5, resembles = $6, announced = false
     where run_id = $1 and seq = $2 and state = 'open'`,
    [call.runId, call.seq, reason, effect?.id, effect?.keyDigest, effect?.resembles],
  );
}

/**
 * SQL for the `EarlierWrite` of waiting call `w`. If that write has no ledger entry yet, it is the run's first
 * identical call.
 */
const EARLIER_WRITE = `
  select json_build_object('call', coalesce(e.run_id || '#' || e.seq, c.run_id || '#' || c.seq),
    'tool', coalesce(e.tool, c.tool), 'key', e.key, 'input', c.input, 'result', c.result, 'doneAt', ${toIso('e.done_at')},
    'state', case when e.state in ('done', 'in_doubt') then e.state else 'not_done_yet' end)
  from (select) one_row
  left join durable_ptc._effects e on e.id = w.resembles and e.run_id is not null
  left join durable_ptc._calls c on c.run_id = coalesce(e.run_id, w.run_id) and c.seq = coalesce(e.seq,
    (select min(seq) from durable_ptc._calls where run_id = w.run_id and digest = w.digest and keyed_by_input))
  where w.waits = 'possible_repeat'`;

const REJECTIONS = `
  select json_agg(rejection) from (
    select d.run_id || '#' || d.seq as call, d.decided_by as by, d.reason, ${toIso('d.decided_at')} as at
    from durable_ptc._calls c join durable_ptc._decisions d using (run_id, seq)
    where c.effect_id = w.effect_id and c.waits is not null and d.verdict = 'rejected'
    order by d.decided_at desc limit 10) rejection`;

const SELECT_WAITING = `
  select w.run_id as "runId", w.seq, w.tool, w.input, w.digest, w.waits as reason, w.announced,
    w.effect_id as "effectId", (${EARLIER_WRITE}) as earlier, (${REJECTIONS}) as rejections
  from durable_ptc._waiting w`;

export function readWaiting(sql: Sql, runId: string): Promise<WaitingRow[]> {
  return sql.query(`${SELECT_WAITING} where w.run_id = $1 order by w.seq`, [runId]);
}

export function readWaitingInBatch(sql: Sql, batchId: string, limit: number): Promise<WaitingRow[]> {
  const text = `${SELECT_WAITING} join durable_ptc._runs r on r.id = w.run_id
    where r.batch_id = $1 and w.waits is not null order by r.item, w.seq limit $2`;
  return sql.query(text, [batchId, limit]);
}

export function toWaitingCall({ runId, seq, tool, input, reason, earlier, rejections }: WaitingRow): WaitingCall {
  return {
    call: callId(runId, seq),
    tool,
    input,
    reason,
    ...(earlier && { earlier }),
    ...(rejections && { rejections }),
  };
}

export async function markAnnounced(sql: Sql, runId: string, seqs: number[]): Promise<void> {
  await sql.query('update durable_ptc._calls set announced = true where run_id = $1 and seq = any($2)', [runId, seqs]);
}

/** Returns SQL that flags the runs with a call that waits on an effect, so that a batch no longer skips them. */
export function flagWaitingRuns(effectId: string): string {
  // The run's status is tested in the subquery. Otherwise a plan that was cached while the tables were small would scan
  // all running runs.
  return `update durable_ptc._runs set decided = true where id = any(array(
    select c.run_id from durable_ptc._calls c where c.effect_id = ${effectId} and c.waits is not null and c.state = 'open'
      and exists (select from durable_ptc._runs r where r.id = c.run_id and r.status = 'running' offset 0)))`;
}

/** Call this when an effect's outcome has become known. Returns the ids of the runs to wake. */
export async function releaseWaitingRuns(sql: Sql, effectId: string): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(`${flagWaitingRuns('$1')} returning id`, [effectId]);
  return rows.map(({ id }) => id);
}
