import type { CallKey, OpenCall, Outcome } from './calls.js';
import type { Transaction } from './journal.js';
import { json, msFromNow, type Sql } from './journal.js';
import { computeKeyValuesDigest } from './key-values.js';
import { MUST_STOP } from './runs.js';

/** How long after its last renewal the lease on an effect or a slot expires. */
export const LEASE_MS = 7000;

export interface EffectKey {
  id: string;
  key: string;
  scope?: string;
  keyDigest: string;
  inputDigest: string;
}

export interface Claim extends EffectKey {
  holder: string;
  /** Whether the write may be retried when the outcome of an attempt is unknown. */
  idempotent: boolean;
  approved: boolean;
  /**
   * The ids of the similar effects that the caller has checked. The claim fails if any other has a spelling of its key.
   */
  considered: string[];
}

/**
 * Leases an effect to one attempt. Every write must get this lease before it runs. Returns the attempt's number, or
 * undefined if the call has an outcome or was rejected, its run must stop, or any spelling of the key is taken.
 */
export async function claimEffect(sql: Sql, call: OpenCall, claim: Claim): Promise<number | undefined> {
  const [row] = await sql.query<{ attempts: number }>(
    `with call as (
       update durable_ptc._calls c set effect_id = $3, waits = null
       where run_id = $1 and seq = $2 and state = 'open'
         and not exists (select from durable_ptc._runs r where r.id = $1 and ${MUST_STOP})
         -- A decision on this one effect overrules a decision on all calls with this input.
         and 'rejected' is distinct from (
           select verdict from durable_ptc._decisions
           where run_id = $1 and digest = c.digest and verdict in ('approved', 'rejected') and repeat_id in ('', $3)
           order by repeat_id desc limit 1)
         and (select durable_ptc._key_is_clear($8, $9))
       returning tool, digest)
     insert into durable_ptc._effects as e (id, tool, key, state, digest, run_id, seq, attempts, holder, held_until,
       key_digest, input_digest, scope, job, as_of, key_values_digest)
     select $3, tool, $4, 'open', digest, $1, $2, 1, $5, ${msFromNow(String(LEASE_MS))}, $8, $10, $11, $12, $13, $14
     from call
     on conflict (id) do update
       set state = 'open', key = excluded.key, digest = excluded.digest, run_id = $1, seq = $2, holder = $5,
         held_until = excluded.held_until, tool = excluded.tool, key_digest = $8, input_digest = $10, scope = $11,
         job = $12, as_of = $13, key_values_digest = $14,
         attempts = case when e.state = 'free' then 1 when e.holder = $5 then e.attempts else e.attempts + 1 end
       where (e.holder = $5 and e.state = 'open')
         or (e.held_until <= clock_timestamp() and ($7 or not e.rejected)
             and (e.state = 'free' or (e.state = 'open' and $6 and e.digest = excluded.digest)))
     returning attempts`,
    [
      call.runId,
      call.seq,
      claim.id,
      json(claim.key),
      claim.holder,
      claim.idempotent,
      claim.approved,
      claim.keyDigest,
      [claim.id, ...claim.considered],
      claim.inputDigest,
      claim.scope,
      call.job,
      call.asOf,
      computeKeyValuesDigest(claim.key, call.input),
    ],
  );
  return row?.attempts;
}

/** Keeps the call from claiming an effect until the transaction ends. Returns whether it already has a claim. */
export async function lockCallAndFindClaim(sql: Transaction, { runId, seq }: CallKey): Promise<boolean> {
  await sql.query('select from durable_ptc._calls where run_id = $1 and seq = $2 for update', [runId, seq]);
  const text = `select from durable_ptc._effects where run_id = $1 and seq = $2 and state <> 'free'`;
  return (await sql.query(text, [runId, seq])).length > 0;
}

/** Renews the claim's lease, or releases it if `ms` is zero. */
export async function setEffectLease(sql: Sql, { id, holder }: Claim, ms = LEASE_MS): Promise<void> {
  await sql.query(
    `update durable_ptc._effects set held_until = ${msFromNow('$3')}, holder = case when $3 > 0 then holder end
     where id = $1 and holder = $2`,
    [id, holder, ms],
  );
}

/** Records a successful write, even if another attempt now has the lease. Returns false if it was already recorded. */
export async function completeEffect(sql: Sql, id: string, call: OpenCall, outcome: Outcome): Promise<boolean> {
  const rows = await sql.query(
    `update durable_ptc._effects
     set state = 'done', outcome = $5, digest = $4, run_id = $2, seq = $3, done_at = clock_timestamp()
     where id = $1 and state <> 'done' returning id`,
    [id, call.runId, call.seq, call.digest, json(outcome)],
  );
  return rows.length > 0;
}

const FREE_EFFECT = `update durable_ptc._effects set state = 'free', holder = null, held_until = '-infinity'
  where id = $1 and holder = $2 and state <> 'done'`;

/** Frees the key. Call this only when the claim's attempt was the first and is known to have changed nothing. */
export async function freeEffect(sql: Sql, { id, holder }: Claim): Promise<void> {
  await sql.query(FREE_EFFECT, [id, holder]);
}

/**
 * Undoes the claim of an attempt that changed nothing. If an earlier attempt's outcome is unknown, the key stays taken.
 */
export async function undoAttempt(sql: Sql, claim: Claim, attempt: number): Promise<void> {
  if (attempt === 1) return freeEffect(sql, claim);
  const text = 'update durable_ptc._effects set attempts = $3 where id = $1 and holder = $2';
  await sql.query(text, [claim.id, claim.holder, attempt - 1]);
}

/** Frees the key and records that the tool declined. Both are one statement, so that a crash cannot separate them. */
export async function declineEffect(sql: Sql, { id, holder }: Claim, call: CallKey, outcome: Outcome): Promise<void> {
  await sql.query(
    `with freed as (${FREE_EFFECT} returning id)
     update durable_ptc._calls set state = 'declined', result = $5, bytes = octet_length($5::json::text),
       unexpected = $6, settled_at = clock_timestamp()
     where run_id = $3 and seq = $4 and state = 'open' and exists (select from freed)`,
    [id, holder, call.runId, call.seq, json(outcome.result), !!outcome.unexpected],
  );
}

/** Marks an open effect for a person to resolve, unless an attempt other than `holder` still has the lease. */
export async function markEffectInDoubt(sql: Sql, id: string, holder?: string): Promise<void> {
  await sql.query(
    `update durable_ptc._effects set state = 'in_doubt'
     where id = $1 and state = 'open' and (holder = $2 or held_until <= clock_timestamp())`,
    [id, holder],
  );
}

/** Marks the unfinished writes of a run that is ending as in doubt. */
export async function markOpenEffectsInDoubt(sql: Sql, runId: string): Promise<void> {
  await sql.query(
    `with in_doubt as (
       update durable_ptc._effects set state = 'in_doubt' where run_id = $1 and state in ('open', 'in_doubt') returning seq)
     update durable_ptc._calls set waits = 'in_doubt', announced = false
     where run_id = $1 and seq in (select seq from in_doubt) and waits is distinct from 'in_doubt'`,
    [runId],
  );
}

export function countEffects(sql: Sql, runId: string): Promise<{ tool: string; done: number }[]> {
  return sql.query(
    `select tool, count(*) as done from durable_ptc._effects where run_id = $1 and state = 'done' group by tool order by tool`,
    [runId],
  );
}

/** Makes PostgreSQL end the transaction if its worker freezes or a statement hangs, so that the key is released. */
export async function setTransactionTimeout(sql: Sql, ms: number): Promise<void> {
  await sql.query(
    `select set_config('statement_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $1, true)`,
    [String(Math.min(ms, 2 ** 31 - 1))],
  );
}
