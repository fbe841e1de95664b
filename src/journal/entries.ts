import type { Entry, EntryBody, Position } from './entry.js';
import { INITIAL_POSITION } from './entry.js';
import { json, msFromNow, type Sql } from './journal.js';

export interface NewCall {
  seq: number;
  block: number;
  useId: string;
  cell: string | null;
  tool: string;
  input: unknown;
  digest: string;
  keyedByInput?: boolean;
  /** The lost call that this call repeats. With `copy`, that call's outcome is reused. */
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

/** Inserts an entry and its calls in one statement. Returns false if another attempt inserted the entry first. */
export async function appendEntry(sql: Sql, entry: NewEntry): Promise<boolean> {
  const { runId, n, body, position, calls = [], msLeft } = entry;
  const callRows = calls.map(({ useId, input, repeats, ...call }) => ({
    ...call,
    use_id: useId,
    input: JSON.stringify(input ?? null),
    repeats: repeats?.seq,
    copies: repeats?.copy ?? false,
  }));
  const firstSeq = position.seq - calls.length + 1;
  const rows = await sql.query(
    `with entry as (
       insert into durable_ptc._entries (run_id, n, body, position, deadline, first_seq, last_seq)
       values ($1, $2, $3, $4, ${msFromNow('$5')}, $7, $8)
       on conflict do nothing
       returning n
     ), new_calls as (
       select a.* from entry, json_to_recordset($6) as a(
         seq int, block int, use_id text, cell text, tool text, input text, digest text, repeats int, copies boolean,
         "keyedByInput" boolean)
     ), repeated_calls as (
       update durable_ptc._calls set repeated = true
       where run_id = $1 and seq = any(array(select repeats from new_calls where repeats is not null))
     ), inserted_calls as (
       insert into durable_ptc._calls (run_id, entry, seq, block, use_id, cell, tool, input, digest, origin, copied,
         state, result, detail, bytes, effect_id, skipped, reused_from, settled_at, unexpected, keyed_by_input)
       select $1, $2, a.seq, a.block, a.use_id, a.cell, a.tool, a.input::json, a.digest,
         coalesce((select origin from durable_ptc._calls where run_id = $1 and seq = a.repeats), a.seq), a.copies,
         coalesce(old.state, 'open'), old.result, old.detail, coalesce(old.bytes, 0), old.effect_id, coalesce(old.skipped, false),
         case when old.effect_id is not null and old.state = 'succeeded' and not old.skipped
           then coalesce(old.reused_from, $1) end,
         case when a.copies then now() end, coalesce(old.unexpected, false), coalesce(a."keyedByInput", false)
       from new_calls a
       left join lateral (
         select * from durable_ptc._calls where a.copies and run_id = $1 and seq = a.repeats limit 1) old on true
     )
     select from entry`,
    [runId, n, json(body), json(position), msLeft, JSON.stringify(callRows), firstSeq, position.seq],
  );
  return rows.length > 0;
}

export async function readPosition(sql: Sql, runId: string, n: number): Promise<Position> {
  const text = 'select position from durable_ptc._entries where run_id = $1 and n = $2';
  return (await sql.query<{ position: Position }>(text, [runId, n]))[0]?.position ?? INITIAL_POSITION;
}

export function readEntries(sql: Sql, runId: string, from = 1, to = 2 ** 31 - 1): Promise<Entry[]> {
  const text = 'select n, body from durable_ptc._entries where run_id = $1 and n between $2 and $3 order by n';
  return sql.query(text, [runId, from, to]);
}
