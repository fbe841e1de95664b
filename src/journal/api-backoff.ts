import type { Sql } from './journal.js';
import { msFromNow } from './journal.js';

/** Makes all workers back off from a model, with one delay for replies to paused cells and one for other requests. */
export async function recordApiBackoff(sql: Sql, model: string, repliesMs: number, othersMs: number): Promise<void> {
  await sql.query(
    `insert into durable_ptc._backoffs as b (model, replies_at, others_at) values ($1, ${msFromNow('$2')}, ${msFromNow('$3')})
     on conflict (model) do update
       set replies_at = greatest(b.replies_at, excluded.replies_at), others_at = greatest(b.others_at, excluded.others_at)`,
    [model, repliesMs, othersMs],
  );
}
