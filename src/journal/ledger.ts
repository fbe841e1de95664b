import type { CallKey, OpenCall, Outcome } from './calls.js';
import { inMs, json, type Sql } from './journal.js';
import { MUST_STOP } from './runs.js';

/** How long a hold outlasts its last renewal. */
export const LEASE_MS = 7000;

export interface EffectKey {
  id: string;
  key: string;
}

export interface LedgerEntry extends CallKey {
  state: 'free' | 'open' | 'in_doubt' | 'done';
  /** Of the call that began it. */
  digest: string | null;
  /** Whether an attempt is still running. */
  leased: boolean;
  outcome: Outcome | null;
  /** Whether a person has ever rejected a call with this key. */
  rejected: boolean;
}

export async function readLedgerEntry(sql: Sql, id: string): Promise<LedgerEntry | undefined> {
  const [effect] = await sql.query<LedgerEntry>(
    `select state, digest, run_id as "runId", seq, held_until > clock_timestamp() as leased, outcome, rejected
     from durable_ptc._effects where id = $1`,
    [id],
  );
  return effect;
}

export interface Claim extends EffectKey {
  holder: string;
  /** Whether an attempt of unknown outcome may be followed by another. */
  repeatable: boolean;
  approved: boolean;
}

/**
 * The one gate before every write. It gives the number of the attempt, or nothing if the call may not go now:
 * it has an outcome, its run must stop, or the key is taken.
 */
export async function claimEffect(sql: Sql, call: OpenCall, claim: Claim): Promise<number | undefined> {
  const [row] = await sql.query<{ attempts: number }>(
    `with call as (
       update durable_ptc._calls set effect_id = $3, waits = null
       where run_id = $1 and seq = $2 and state = 'open'
         and not exists (select from durable_ptc._runs r where r.id = $1 and ${MUST_STOP})
       returning tool, digest)
     insert into durable_ptc._effects as e (id, tool, key, state, digest, run_id, seq, attempts, holder, held_until)
     select $3, tool, $4, 'open', digest, $1, $2, 1, $5, ${inMs(String(LEASE_MS))} from call
     on conflict (id) do update
       set state = 'open', key = excluded.key, digest = excluded.digest, run_id = $1, seq = $2, holder = $5,
         held_until = excluded.held_until,
         attempts = case when e.state = 'free' then 1 when e.holder = $5 then e.attempts else e.attempts + 1 end
       where (e.holder = $5 and e.state = 'open')
         or (e.held_until <= clock_timestamp() and ($7 or not e.rejected)
             and (e.state = 'free' or (e.state = 'open' and $6 and e.digest = excluded.digest)))
     returning attempts`,
    [call.runId, call.seq, claim.id, json(claim.key), claim.holder, claim.repeatable, claim.approved],
  );
  return row?.attempts;
}

/** Says that the attempt is still running, or with `ms` at zero that it no longer is. */
export async function setEffectLease(sql: Sql, { id, holder }: Claim, ms = LEASE_MS): Promise<void> {
  await sql.query(
    `update durable_ptc._effects set held_until = ${inMs('$3')}, holder = case when $3 > 0 then holder end
     where id = $1 and holder = $2`,
    [id, holder, ms],
  );
}

/** A success is a fact, so it is recorded whoever holds the key by now. False if one was recorded before. */
export async function completeEffect(sql: Sql, id: string, call: OpenCall, outcome: Outcome): Promise<boolean> {
  const rows = await sql.query(
    `update durable_ptc._effects
     set state = 'done', outcome = $5, digest = $4, run_id = $2, seq = $3, done_at = clock_timestamp()
     where id = $1 and state <> 'done' returning id`,
    [id, call.runId, call.seq, call.digest, json(outcome)],
  );
  return rows.length > 0;
}

const FREE = `update durable_ptc._effects set state = 'free', holder = null, held_until = '-infinity'
  where id = $1 and holder = $2 and state <> 'done'`;

/** The claim's attempt, the first, is known to have done nothing. */
export async function freeEffect(sql: Sql, { id, holder }: Claim): Promise<void> {
  await sql.query(FREE, [id, holder]);
}

/** Frees the key and gives the call its tool's no, in one statement so that no crash leaves one without the other. */
export async function declineEffect(
  sql: Sql,
  { id, holder }: Claim,
  call: CallKey,
  { result }: Outcome,
): Promise<void> {
  await sql.query(
    `with freed as (${FREE} returning id)
     update durable_ptc._calls set state = 'declined', result = $5, bytes = octet_length($5::json::text),
       settled_at = clock_timestamp()
     where run_id = $3 and seq = $4 and state = 'open' and exists (select from freed)`,
    [id, holder, call.runId, call.seq, json(result)],
  );
}

/** Leaves an open effect to a person, unless an attempt other than `holder`'s is running. */
export async function markEffectInDoubt(sql: Sql, id: string, holder?: string): Promise<void> {
  await sql.query(
    `update durable_ptc._effects set state = 'in_doubt'
     where id = $1 and state = 'open' and (holder = $2 or held_until <= clock_timestamp())`,
    [id, holder],
  );
}

/** A run that ends leaves its unfinished writes in doubt. */
export async function markOpenEffectsInDoubt(sql: Sql, runId: string): Promise<void> {
  await sql.query(
    `with doubted as (
       update durable_ptc._effects set state = 'in_doubt' where run_id = $1 and state in ('open', 'in_doubt') returning seq)
     update durable_ptc._calls set waits = 'in_doubt', announced = false
     where run_id = $1 and seq in (select seq from doubted) and waits is distinct from 'in_doubt'`,
    [runId],
  );
}

export function countEffects(sql: Sql, runId: string): Promise<{ tool: string; done: number }[]> {
  return sql.query(
    `select tool, count(*) as done from durable_ptc._effects where run_id = $1 and state = 'done' group by tool order by tool`,
    [runId],
  );
}

/** Has the server end the transaction if its worker freezes or a statement hangs, so that its key is not held for ever. */
export async function setTransactionTimeout(sql: Sql, ms: number): Promise<void> {
  await sql.query(
    `select set_config('statement_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $1, true)`,
    [String(Math.min(ms, 2 ** 31 - 1))],
  );
}
