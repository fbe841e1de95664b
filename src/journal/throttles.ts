import { HOLD_MS } from './effects.js';
import { inMs, msUntil, type Sql } from './journal.js';

/** Takes one of a tool's `concurrency` slots. False if none is free, or another worker took it first. */
export async function takeSlot(sql: Sql, tool: string, concurrency: number, holder: string): Promise<boolean> {
  const rows = await sql.query(
    `insert into durable_ptc._slots as s (tool, slot, holder, held_until)
     select $1, slot, $3, ${inMs(String(HOLD_MS))} from generate_series(1, $2::int) slot
     where slot not in (select slot from durable_ptc._slots where tool = $1 and held_until > now())
     order by random() limit 1
     on conflict (tool, slot) do update set holder = $3, held_until = excluded.held_until where s.held_until <= now()
     returning slot`,
    [tool, concurrency, holder],
  );
  return rows.length > 0;
}

export async function renewSlot(sql: Sql, tool: string, holder: string): Promise<void> {
  await sql.query(
    `update durable_ptc._slots set held_until = ${inMs(String(HOLD_MS))} where tool = $1 and holder = $2`,
    [tool, holder],
  );
}

export async function freeSlot(sql: Sql, tool: string, holder: string): Promise<void> {
  await sql.query('delete from durable_ptc._slots where tool = $1 and holder = $2', [tool, holder]);
}

/**
 * Books the tool's next start, `gapMs` after the one before, if that is within `horizonMs`.
 * Gives the milliseconds until then.
 */
export async function bookStart(sql: Sql, tool: string, gapMs: number, horizonMs: number): Promise<number | undefined> {
  const [row] = await sql.query<{ ms: number }>(
    `insert into durable_ptc._paces as p (tool, next_at) values ($1, ${inMs('$2')})
     on conflict (tool) do update set next_at = greatest(p.next_at + $2::float8 * interval '1 ms', ${inMs('$2')})
       where p.next_at <= ${inMs('$3')}
     returning ${msUntil('next_at')} - $2::float8 as ms`,
    [tool, gapMs, horizonMs],
  );
  return row?.ms;
}

/** Holds the whole fleet back from a model: replies to paused cells for one span, and other requests for another. */
export async function backOff(sql: Sql, model: string, repliesMs: number, othersMs: number): Promise<void> {
  await sql.query(
    `insert into durable_ptc._backoffs as b (model, replies_at, others_at) values ($1, ${inMs('$2')}, ${inMs('$3')})
     on conflict (model) do update
       set replies_at = greatest(b.replies_at, excluded.replies_at), others_at = greatest(b.others_at, excluded.others_at)`,
    [model, repliesMs, othersMs],
  );
}
