import type { Entry, EntryBody, Position } from './entry.js';
import { inMs, json, type Sql } from './journal.js';

export interface NewCall {
  seq: number;
  block: number;
  useId: string;
  cell: string | null;
  tool: string;
  input: unknown;
  digest: string;
  /** The lost call that this one repeats, and whether its outcome answers this one. */
  repeats?: { seq: number; copy: boolean };
}

export interface NewEntry {
  runId: string;
  n: number;
  body: EntryBody;
  position: Position;
  calls?: NewCall[];
  /** The time left to answer the calls, if the API is waiting. */
  msLeft?: number;
}

/** Writes an entry and its calls in one statement. False if another attempt wrote that entry first. */
export async function appendEntry(
  sql: Sql,
  { runId, n, body, position, calls = [], msLeft }: NewEntry,
): Promise<boolean> {
  const rows = calls.map(({ useId, input, repeats, ...call }) => ({
    ...call,
    use_id: useId,
    input: JSON.stringify(input ?? null),
    repeats: repeats?.seq,
    copies: repeats?.copy ?? false,
  }));
  const appended = await sql.query(
    `with entry as (
       insert into durable_ptc._entries (run_id, n, body, position, deadline, first_seq, last_seq)
       values ($1, $2, $3, $4, ${inMs('$5')}, $7, $8)
       on conflict do nothing
       returning n
     ), asked as (
       select a.* from entry, json_to_recordset($6) as a(
         seq int, block int, use_id text, cell text, tool text, input text, digest text, repeats int, copies boolean)
     ), superseded as (
       update durable_ptc._calls set repeated = true
       where run_id = $1 and seq = any(array(select repeats from asked where repeats is not null))
     ), calls as (
       insert into durable_ptc._calls (run_id, entry, seq, block, use_id, cell, tool, input, digest, origin, copied,
         state, result, detail, bytes, effect_id, skipped, reused_from, settled_at)
       select $1, $2, a.seq, a.block, a.use_id, a.cell, a.tool, a.input::json, a.digest,
         coalesce((select origin from durable_ptc._calls where run_id = $1 and seq = a.repeats), a.seq), a.copies,
         coalesce(old.state, 'open'), old.result, old.detail, coalesce(old.bytes, 0), old.effect_id, coalesce(old.skipped, false),
         case when old.effect_id is not null and old.state = 'succeeded' and not old.skipped
           then coalesce(old.reused_from, $1) end,
         case when a.copies then now() end
       from asked a
       left join lateral (
         select * from durable_ptc._calls where a.copies and run_id = $1 and seq = a.repeats limit 1) old on true
     )
     select from entry`,
    [runId, n, json(body), json(position), msLeft, JSON.stringify(rows), position.seq - calls.length + 1, position.seq],
  );
  return appended.length > 0;
}

export function readEntries(sql: Sql, runId: string, from = 1, to = 2 ** 31 - 1): Promise<Entry[]> {
  return sql.query('select n, body from durable_ptc._entries where run_id = $1 and n between $2 and $3 order by n', [
    runId,
    from,
    to,
  ]);
}
