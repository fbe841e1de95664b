// A batch's items are rows of `_runs`. They stay queued until the batch's concurrency limit lets them start.

import { json, type Sql } from './journal.js';
import { waitingCallExists } from './waiting.js';

/** The items of batch $1 that need a running workflow. An item that waits for a person needs one only to stop. */
const ACTIVE_ITEMS = `
  select r.item, r.stop is not null as stopping, r.settings is not null as begun
  from durable_ptc._runs r
  where r.batch_id = $1 and r.status = 'running' and not r.queued and not r.asleep
    and (r.waiting_since is null or r.stop is not null or not ${waitingCallExists('r.id')})`;

/** Takes as many items off the front of the queue as the concurrency limit allows. It is safe to repeat. */
export async function releaseItems(sql: Sql, id: string, concurrency: number, pinned: string | null): Promise<void> {
  await sql.query(
    `with next as materialized (
       select id from durable_ptc._runs where batch_id = $1 and status = 'running' and queued
       order by asleep, item limit greatest(0, $2 - (select count(*) from (${ACTIVE_ITEMS}) active)))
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

export function readActiveItems(sql: Sql, id: string, limit: number): Promise<ActiveItem[]> {
  return sql.query(`${ACTIVE_ITEMS} order by item limit $2`, [id, limit]);
}
