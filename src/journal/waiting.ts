import { callId } from '../definitions/ids.js';
import type { WaitingCall } from '../definitions/run.js';
import type { CallKey } from './calls.js';
import type { Sql } from './journal.js';

export interface Waiting extends CallKey {
  tool: string;
  input: unknown;
  digest: string;
  reason: WaitingCall['reason'];
  announced: boolean;
}

export async function markWaiting(
  sql: Sql,
  call: CallKey,
  reason: Waiting['reason'],
  effectId?: string,
): Promise<void> {
  await sql.query(
    `update durable_ptc._calls set waits = $3, effect_id = $4, announced = false
     where run_id = $1 and seq = $2 and state = 'open'`,
    [call.runId, call.seq, reason, effectId],
  );
}

export function readWaiting(sql: Sql, runId: string): Promise<Waiting[]> {
  return sql.query(
    `select run_id as "runId", seq, tool, input, digest, waits as reason, announced
     from durable_ptc._waiting where run_id = $1 order by seq`,
    [runId],
  );
}

export function toWaitingCall({ runId, seq, tool, input, reason }: Waiting): WaitingCall {
  return { call: callId(runId, seq), tool, input, reason };
}

export async function markAnnounced(sql: Sql, runId: string, seqs: number[]): Promise<void> {
  await sql.query('update durable_ptc._calls set announced = true where run_id = $1 and seq = any($2)', [runId, seqs]);
}

/** The unfinished runs with a call that waited on this effect. */
export async function readRunsInDoubt(sql: Sql, effectId: string): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select distinct r.id from durable_ptc._calls c join durable_ptc._runs r on r.id = c.run_id
     where c.effect_id = $1 and c.waits = 'in_doubt' and c.state = 'open' and r.status = 'running'`,
    [effectId],
  );
  return rows.map(({ id }) => id);
}
