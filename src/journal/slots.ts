import { inMs, type Sql } from './journal.js';
import { LEASE_MS } from './ledger.js';

/** Slots that all workers share. */
export interface SlotPool {
  name: string;
  size: number;
  /** How long a slot that has been freed stays out of use. */
  cooldownMs: number;
}

/** False if no slot is free, or another worker took it first. */
export async function takeSlot(sql: Sql, { name, size }: SlotPool, holder: string): Promise<boolean> {
  const rows = await sql.query(
    `insert into durable_ptc._slots as s (pool, slot, holder, held_until)
     select $1, slot, $3, ${inMs(String(LEASE_MS))} from generate_series(1, $2::int) slot
     where slot not in (select slot from durable_ptc._slots where pool = $1 and held_until > now())
     order by random() limit 1
     on conflict (pool, slot) do update set holder = $3, held_until = excluded.held_until where s.held_until <= now()
     returning slot`,
    [name, size, holder],
  );
  return rows.length > 0;
}

export async function renewSlot(sql: Sql, { name }: SlotPool, holder: string): Promise<void> {
  await sql.query(
    `update durable_ptc._slots set held_until = ${inMs(String(LEASE_MS))} where pool = $1 and holder = $2`,
    [name, holder],
  );
}

export async function freeSlot(sql: Sql, { name, cooldownMs: restMs }: SlotPool, holder: string): Promise<void> {
  await sql.query(
    `update durable_ptc._slots set holder = null, held_until = ${inMs('$3')} where pool = $1 and holder = $2`,
    [name, holder, restMs],
  );
}

/** Holds the whole fleet back from a model: replies to paused cells for one span, and other requests for another. */
export async function recordApiBackoff(sql: Sql, model: string, repliesMs: number, othersMs: number): Promise<void> {
  await sql.query(
    `insert into durable_ptc._backoffs as b (model, replies_at, others_at) values ($1, ${inMs('$2')}, ${inMs('$3')})
     on conflict (model) do update
       set replies_at = greatest(b.replies_at, excluded.replies_at), others_at = greatest(b.others_at, excluded.others_at)`,
    [model, repliesMs, othersMs],
  );
}
