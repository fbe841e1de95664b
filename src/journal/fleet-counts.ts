import type { Sql } from './journal.js';

/** Counts across all workers, for the metrics. */
export interface FleetCounts {
  /** Runs that a worker has begun and not ended. */
  active: number;
  /** Active runs whose pause is past its deadline with no reply sent. */
  parked: number;
  /** Calls that wait for a person, by reason. */
  approval: number;
  in_doubt: number;
  possible_repeat: number;
}

export async function readFleetCounts(sql: Sql): Promise<FleetCounts> {
  const [counts] = await sql.query<FleetCounts>(
    `select * from (
       select count(*) as active, count(*) filter (where e.deadline < now() and r.sent_after < e.n) as parked
       from durable_ptc._runs r
       left join lateral (select n, deadline from durable_ptc._entries where run_id = r.id order by n desc limit 1) e on true
       where r.status = 'running' and r.model is not null) runs, (
       select count(*) filter (where waits = 'approval') as approval, count(*) filter (where waits = 'in_doubt') as in_doubt,
         count(*) filter (where waits = 'possible_repeat') as possible_repeat
       from durable_ptc._waiting where waits is not null) calls`,
  );
  return counts as FleetCounts;
}
