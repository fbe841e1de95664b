import type { Sql } from './journal.js';
import { msFromNow, msUntil } from './journal.js';

/** Makes all workers back off from a model, with one delay for replies to paused cells and one for other requests. */
export async function recordApiBackoff(sql: Sql, model: string, repliesMs: number, othersMs: number): Promise<void> {
  await sql.query(
    `insert into durable_ptc._backoffs as b (model, replies_at, others_at) values ($1, ${msFromNow('$2')}, ${msFromNow('$3')})
     on conflict (model) do update
       set replies_at = greatest(b.replies_at, excluded.replies_at), others_at = greatest(b.others_at, excluded.others_at)`,
    [model, repliesMs, othersMs],
  );
}

/** The back-off time left for each tool that has thrown `RetryLater`, or null if no tool is backing off. */
export type ToolBackoffs = { tool: string; ms: number }[] | null;

/** SQL for the `ToolBackoffs`. */
export const TOOL_BACKOFFS = `(select json_agg(json_build_object('tool', tool, 'ms', ${msUntil('until')}))
  from durable_ptc._tool_backoffs where until > now())`;

export async function isToolBackingOff(sql: Sql, tool: string): Promise<boolean> {
  const rows = await sql.query('select from durable_ptc._tool_backoffs where tool = $1 and until > now()', [tool]);
  return rows.length > 0;
}

export async function recordToolBackoff(sql: Sql, tool: string, ms: number): Promise<void> {
  await sql.query(
    `insert into durable_ptc._tool_backoffs as b (tool, until) values ($1, ${msFromNow('$2')})
     on conflict (tool) do update set until = greatest(b.until, excluded.until)`,
    [tool, ms],
  );
}
