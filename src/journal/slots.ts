import { msFromNow, type Sql } from './journal.js';
import { LEASE_MS } from './ledger.js';

/** A set of slots that all workers share. A worker leases a slot for each call that it runs. */
export interface SlotPool {
  name: string;
  size: number;
  /** How long a freed slot stays unavailable. */
  cooldownMs: number;
}

/** Leases a slot. Returns false if no slot is free, or if another worker took the chosen slot first. */
export async function leaseSlot(sql: Sql, { name, size }: SlotPool, holder: string): Promise<boolean> {
  const rows = await sql.query(
    `insert into durable_ptc._slots as s (pool, slot, holder, held_until)
     select $1, slot, $3, ${msFromNow(String(LEASE_MS))} from generate_series(1, $2::int) slot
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
    `update durable_ptc._slots set held_until = ${msFromNow(String(LEASE_MS))} where pool = $1 and holder = $2`,
    [name, holder],
  );
}

export async function freeSlot(sql: Sql, { name, cooldownMs }: SlotPool, holder: string): Promise<void> {
  await sql.query(
    `update durable_ptc._slots set holder = null, held_until = ${msFromNow('$3')} where pool = $1 and holder = $2`,
    [name, holder, cooldownMs],
  );
}
