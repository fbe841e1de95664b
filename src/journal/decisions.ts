import type { CallKey, OpenCall, Outcome } from './calls.js';
import { json, type Sql } from './journal.js';
import { flagWaitingRuns } from './waiting.js';

export interface Decider {
  by: string;
  reason?: string | null;
}

export interface Decision extends Decider {
  verdict: 'approved' | 'rejected' | 'done' | 'not_done';
}

export interface Approvals {
  /** The approval or rejection of every call in the run that has this tool and input. */
  approval?: Decision;
  /** The decision on whether to do this effect although it resembles another. */
  repeatApproval?: Decision;
}

export async function readApprovals(sql: Sql, { runId, digest }: OpenCall, effectId?: string): Promise<Approvals> {
  const decisions = await sql.query<Decision & { repeatId: string }>(
    `select verdict, decided_by as by, reason, repeat_id as "repeatId" from durable_ptc._decisions
     where run_id = $1 and digest = $2 and verdict in ('approved', 'rejected')`,
    [runId, digest],
  );
  const find = (id?: string) => decisions.find(({ repeatId }) => repeatId === id);
  return { approval: find(''), repeatApproval: find(effectId) };
}

/** Returns the decisions on a call, and on the run's other calls with the same tool and input, oldest first. */
export function readDecisions(sql: Sql, { runId, seq }: CallKey): Promise<Decision[]> {
  return sql.query(
    `select verdict, decided_by as by, reason from durable_ptc._decisions d
     join durable_ptc._calls c using (run_id, digest)
     where run_id = $1 and c.seq = $2 and d.repeat_id in ('', c.effect_id) order by decided_at`,
    [runId, seq],
  );
}

/**
 * Returns the rejections of lost calls that this call may be replacing. Such a lost call has not been requested again,
 * has the same tool, and was made at the same point of its cell, such as the second pause.
 */
export function readLostRejections(sql: Sql, { runId, seq, tool }: OpenCall) {
  const pauseNumberOf = (call: string) => `(select count(distinct entry) from durable_ptc._calls
    where run_id = $1 and cell = ${call}.cell and seq <= ${call}.seq)`;
  return sql.query<Decision & { input: unknown; resembles: string | null }>(
    `select d.verdict, d.decided_by as by, d.reason, lost.input, lost.resembles
     from durable_ptc._decisions d join durable_ptc._calls lost using (run_id, seq)
     join durable_ptc._calls call on call.run_id = $1 and call.seq = $2
     where d.run_id = $1 and d.verdict = 'rejected' and lost.tool = $3 and lost.lost is not null and not lost.repeated
       and ${pauseNumberOf('lost')} = ${pauseNumberOf('call')}`,
    [runId, seq, tool],
  );
}

/** Returns false if the call is not waiting for a decision. A rejection also marks the effect's key, for all runs. */
export async function recordApproval(
  sql: Sql,
  call: CallKey & { scope?: string },
  { verdict, by, reason }: Decision,
): Promise<boolean> {
  const rows = await sql.query(
    `with call as (
       select * from durable_ptc._waiting where run_id = $1 and seq = $2 and waits <> 'in_doubt'
     ), decided as (
       insert into durable_ptc._decisions (run_id, seq, digest, verdict, decided_by, reason, repeat_id)
       select run_id, seq, digest, $3, $4, $5, case when waits = 'approval' then '' else effect_id end from call
       on conflict do nothing returning verdict
     ), rejected_effect as (
       insert into durable_ptc._effects (id, tool, state, rejected, key_digest, scope)
       select effect_id, tool, 'free', true, key_digest, $6::text from call, decided
       where verdict = 'rejected' and effect_id is not null
       on conflict (id) do update set rejected = true
     ), flagged_runs as (
       update durable_ptc._runs set decided = true where id = $1 and exists (select from decided)
     )
     select from decided`,
    [call.runId, call.seq, verdict, json(by), json(reason), call.scope],
  );
  return rows.length > 0;
}

/** Resolves a write in doubt as done with `outcome`, or as not done if there is none. Returns the effect's id. */
export async function recordResolution(
  sql: Sql,
  { runId, seq }: CallKey,
  outcome: Outcome | undefined,
  { by, reason }: Decider,
): Promise<string | undefined> {
  const [row] = await sql.query<{ id: string }>(
    `with effect as (
       update durable_ptc._effects
       set state = case when $3::json is null then 'free' else 'done' end, outcome = $3,
         done_at = case when $3::json is not null then clock_timestamp() end
       where state = 'in_doubt'
         and id = (select effect_id from durable_ptc._waiting where run_id = $1 and seq = $2 and waits = 'in_doubt')
       returning id, state, digest
     ), decided as (
       insert into durable_ptc._decisions (run_id, seq, digest, verdict, decided_by, reason)
       select $1, $2, digest, case when state = 'done' then 'done' else 'not_done' end, $4, $5 from effect
     ), flagged_runs as (${flagWaitingRuns('(select id from effect)')})
     select id from effect`,
    [runId, seq, json(outcome), json(by), json(reason)],
  );
  return row?.id;
}

/** Records that the tool's `lookUp` found a write in doubt to be done, as a person's resolution would. */
export async function recordLookUp(sql: Sql, call: CallKey, effectId: string, outcome: Outcome): Promise<void> {
  await sql.query(
    `with effect as (
       update durable_ptc._effects set state = 'done', outcome = $4, done_at = clock_timestamp()
       where id = $3 and state <> 'done' returning digest)
     insert into durable_ptc._decisions (run_id, seq, digest, verdict, decided_by)
     select $1, $2, digest, 'done', '"lookUp"' from effect`,
    [call.runId, call.seq, effectId, json(outcome)],
  );
}
