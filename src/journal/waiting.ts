// The view `_waiting` is the only truth about whether a call waits for a person. It is derived from `_calls.waits`, the
// decisions and the ledger. The columns `waiting_since`, `decided` and `asleep` of `_runs` only stop the run's clock
// and let a batch skip the item.

import { callId } from '../definitions/ids.js';
import type { WaitingCall } from '../definitions/run.js';
import type { Sql } from './journal.js';

export interface WaitingRow extends Omit<WaitingCall, 'call'> {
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
  effectId?: string,
): Promise<void> {
  await sql.query(
    `update durable_ptc._calls set waits = $3, effect_id = $4, announced = false
     where run_id = $1 and seq = $2 and state = 'open'`,
    [call.runId, call.seq, reason, effectId],
  );
}

const SELECT_WAITING = `
  select w.run_id as "runId", w.seq, w.tool, w.input, w.digest, w.waits as reason, w.announced
  from durable_ptc._waiting w`;

export function readWaiting(sql: Sql, runId: string): Promise<WaitingRow[]> {
  return sql.query(`${SELECT_WAITING} where w.run_id = $1 order by w.seq`, [runId]);
}

export function readWaitingInBatch(sql: Sql, batchId: string, limit: number): Promise<WaitingRow[]> {
  const text = `${SELECT_WAITING} join durable_ptc._runs r on r.id = w.run_id
    where r.batch_id = $1 and w.waits is not null order by r.item, w.seq limit $2`;
  return sql.query(text, [batchId, limit]);
}

export function toWaitingCall({ runId, seq, tool, input, reason }: WaitingRow): WaitingCall {
  return { call: callId(runId, seq), tool, input, reason };
}

export async function markAnnounced(sql: Sql, runId: string, seqs: number[]): Promise<void> {
  await sql.query('update durable_ptc._calls set announced = true where run_id = $1 and seq = any($2)', [runId, seqs]);
}

/** Returns the ids of the unfinished runs that have a call which was in doubt about this effect. */
export async function readRunsInDoubt(sql: Sql, effectId: string): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select distinct r.id from durable_ptc._calls c join durable_ptc._runs r on r.id = c.run_id
     where c.effect_id = $1 and c.waits = 'in_doubt' and c.state = 'open' and r.status = 'running'`,
    [effectId],
  );
  return rows.map(({ id }) => id);
}
