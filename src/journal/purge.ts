import { backfillEffectDigests } from './backfill.js';
import { json, msFromNow, type Sql } from './journal.js';

/** The outcome that a repeated write gets once the tool's own result has been purged. */
const PURGED_OUTCOME = {
  state: 'succeeded',
  result: JSON.stringify({
    already_done: true,
    note: 'An earlier run did this write, so it was not done again. Its result is no longer on record.',
  }),
};

/** A batch, or a run that is not an item of one. */
export interface PurgeCandidate {
  id: string;
  runs: number;
  obstacle: 'unfinished' | 'in_doubt' | 'continued' | null;
}

/** Returns the ids of the batches, and of the runs outside a batch, that ended at least `ageMs` ago. */
export async function listEndedBefore(sql: Sql, ageMs: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select id from (
       select id, ended_at from durable_ptc._runs where batch_id is null
       union all
       select id, ended_at from durable_ptc.batches) ended
     where ended_at <= ${msFromNow('$1')} order by ended_at`,
    [-ageMs],
  );
  return rows.map(({ id }) => id);
}

/** Returns the candidates, with what prevents purging each. Their locks block a retry until the transaction ends. */
export async function lockCandidates(sql: Sql, ids: string[]): Promise<PurgeCandidate[]> {
  await sql.query('select from durable_ptc._batches where id = any($1) order by id for update', [ids]);
  const lockRuns = 'select from durable_ptc._runs where id = any($1) or batch_id = any($1) order by id for update';
  await sql.query(lockRuns, [ids]);
  return sql.query(
    `with members as (
       select id as candidate_id, null as run_id, status from durable_ptc.batches where id = any($1)
       union all
       select coalesce(batch_id, id), id, status from durable_ptc._runs
       where (id = any($1) and batch_id is null) or batch_id = any($1)
     ), in_doubt as (
       select run_id from durable_ptc._effects where run_id in (select run_id from members) and state in ('open', 'in_doubt')
     ), continued as (
       select after_id as run_id from durable_ptc._runs r
       where status = 'running' and after_id is not null
         and not exists (select from durable_ptc._entries where run_id = r.id)
     )
     select candidate_id as id, count(run_id) as runs,
       case when bool_or(status = 'running') then 'unfinished'
         when bool_or(run_id in (select run_id from in_doubt)) then 'in_doubt'
         when bool_or(run_id in (select run_id from continued)) then 'continued' end as obstacle
     from members group by candidate_id order by candidate_id`,
    [ids],
  );
}

/** Deletes runs and batches. Their ids stay reserved, and their ledger entries are kept without keys or results. */
export async function deleteRuns(sql: Sql, ids: string[]): Promise<void> {
  // If no worker has started since an upgrade, this is the last chance to compute digests from the keys and inputs.
  await backfillEffectDigests(sql);
  await sql.query(
    `with runs as (
       delete from durable_ptc._runs where id = any($1) or batch_id = any($1) returning id
     ), batches as (
       delete from durable_ptc._batches where id = any($1) returning id
     ), ledger as (
       update durable_ptc._effects set key = null, outcome = case when state = 'done' then $2::json end
       where run_id in (select id from runs)
     )
     insert into durable_ptc._purged (id) select id from runs union select id from batches`,
    [ids, json(PURGED_OUTCOME)],
  );
}

export async function readPurgedAt(sql: Sql, id: string): Promise<Date | undefined> {
  const [row] = await sql.query<{ at: Date }>('select purged_at as at from durable_ptc._purged where id = $1', [id]);
  return row?.at;
}
