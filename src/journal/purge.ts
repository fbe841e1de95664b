import { inMs, json, type Sql } from './journal.js';

/** What a repeat of a write is told once the tool's own result is gone. */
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

/** The batches, and the runs outside a batch, that ended at least this long ago. */
export async function listEndedBefore(sql: Sql, ageMs: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select id from (
       select id, ended_at from durable_ptc._runs where batch_id is null
       union all
       select id, ended_at from durable_ptc.batches) ended
     where ended_at <= ${inMs('$1')} order by ended_at`,
    [-ageMs],
  );
  return rows.map(({ id }) => id);
}

/** Says what stands in the way of purging each. Until the transaction ends, none of them can be retried. */
export async function lockCandidates(sql: Sql, ids: string[]): Promise<PurgeCandidate[]> {
  await sql.query('select from durable_ptc._batches where id = any($1) order by id for update', [ids]);
  await sql.query('select from durable_ptc._runs where id = any($1) or batch_id = any($1) order by id for update', [
    ids,
  ]);
  return sql.query(
    `with parts as (
       select id as whole, null as run_id, status from durable_ptc.batches where id = any($1)
       union all
       select coalesce(batch_id, id), id, status from durable_ptc._runs
       where (id = any($1) and batch_id is null) or batch_id = any($1)
     ), doubted as (
       select run_id from durable_ptc._effects where run_id in (select run_id from parts) and state in ('open', 'in_doubt')
     ), continued as (
       select after_id as run_id from durable_ptc._runs r
       where status = 'running' and after_id is not null
         and not exists (select from durable_ptc._entries where run_id = r.id)
     )
     select whole as id, count(run_id) as runs,
       case when bool_or(status = 'running') then 'unfinished'
         when bool_or(run_id in (select run_id from doubted)) then 'in_doubt'
         when bool_or(run_id in (select run_id from continued)) then 'continued' end as obstacle
     from parts group by whole order by whole`,
    [ids],
  );
}

/** Deletes runs and batches. Their ids stay, and so do their ledger entries, as digests. */
export async function deleteRuns(sql: Sql, ids: string[]): Promise<void> {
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
