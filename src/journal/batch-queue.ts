// A batch's items are rows of `_runs`. They wait in its queue until it lets them go.

import { json, type Sql } from './journal.js';

/** The runs of batch $1 that need a workflow at work. One that waits for a person does not, until it must stop. */
const ACTIVE = `
  select r.item, r.stop is not null as stopping, r.settings is not null as begun
  from durable_ptc._runs r
  where r.batch_id = $1 and r.status = 'running' and not r.queued and not r.asleep and (
    r.waiting_since is null or r.stop is not null
    or not exists (select from durable_ptc._waiting w where w.run_id = r.id offset 0))`;

/** Lets the first items out of the queue, as many as the concurrency has room for. Doing so twice does no harm. */
export async function releaseItems(sql: Sql, id: string, concurrency: number, pinned: string | null): Promise<void> {
  await sql.query(
    `with next as materialized (
       select id from durable_ptc._runs where batch_id = $1 and status = 'running' and queued
       order by asleep, item limit greatest(0, $2 - (select count(*) from (${ACTIVE}) active)))
     update durable_ptc._runs set queued = false, pinned = $3
     where id = any (array(
       select id from durable_ptc._runs
       where id = any (array(select id from next)) and status = 'running' and queued for update skip locked))`,
    [id, concurrency, json(pinned)],
  );
}

interface ActiveItem {
  item: number;
  stopping: boolean;
  begun: boolean;
}

export function readActiveItems(sql: Sql, id: string, most: number): Promise<ActiveItem[]> {
  return sql.query(`${ACTIVE} order by item limit $2`, [id, most]);
}
