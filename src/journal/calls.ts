import type { ResultBlocks } from '../definitions/tool-content.js';
import type { ToolBackoffs } from './backoffs.js';
import { TOOL_BACKOFFS } from './backoffs.js';
import { groupQueries } from './group-queries.js';
import { arrayParam, json, msUntil, type Sql } from './journal.js';
import { MUST_STOP } from './runs.js';

export interface CallKey {
  runId: string;
  seq: number;
}

export interface Outcome {
  /** The tool or a person `declined` the call, durable-ptc `refused` it, or the tool `failed` with an error. */
  state: 'succeeded' | 'declined' | 'refused' | 'failed';
  /** What is sent to Claude. */
  result: string | ResultBlocks;
  /** The error's own text. It is only stored in the journal, since it may contain secrets. */
  detail?: string;
  /** Marks a declined call that makes the run incomplete. */
  unexpected?: boolean;
}

/** A call that has no outcome yet, with the fields of its run that a worker needs. */
export interface OpenCall extends CallKey {
  entry: number;
  tool: string;
  input: unknown;
  digest: string;
  direct: boolean;
  failures: number;
  msLeft: number | null;
  job: string;
  asOf: Date;
  dryRun: boolean;
  mustStop: boolean;
  effectId: string | null;
  /** The tool's contract when the run began, or null if the run had no such tool. */
  contract: string | null;
  toolBackoffs: ToolBackoffs;
}

/** Returns undefined if the call already has an outcome. */
export const readOpenCall = groupQueries(async (sql, keys: CallKey[]) => {
  const rows = await sql.query<OpenCall & { ordinal: number }>(
    `select k.ordinal, c.*
     from unnest(${arrayParam('$1', 'text')}, ${arrayParam('$2', 'int')}) with ordinality k(run_id, seq, ordinal), lateral (
       select c.run_id as "runId", c.seq, c.entry, c.tool, c.input, c.digest, c.cell is null as direct, c.failures,
         c.effect_id as "effectId",
         (select ${msUntil('deadline')} from durable_ptc._entries where run_id = c.run_id and n = c.entry) as "msLeft",
         r.job, r.as_of as "asOf", r.dry_run as "dryRun", r.contracts ->> c.tool as contract,
         ${MUST_STOP} as "mustStop", ${TOOL_BACKOFFS} as "toolBackoffs"
       from durable_ptc._calls c join durable_ptc._runs r on r.id = c.run_id
       where c.run_id = k.run_id and c.seq = k.seq and c.state = 'open' limit 1) c`,
    [keys.map(({ runId }) => runId), keys.map(({ seq }) => seq)],
  );
  const calls = new Array<OpenCall | undefined>(keys.length);
  for (const row of rows) calls[row.ordinal - 1] = row;
  return calls;
});

/** Returns the run's earlier calls that have the same input-keyed tool and the same input, and have not been lost. */
export function readIdenticalCalls(sql: Sql, { runId, seq, digest }: OpenCall) {
  return sql.query<{ entry: number; cell: string | null; declined: boolean }>(
    `select entry, cell, state = 'declined' as declined from durable_ptc._calls
     where run_id = $1 and digest = $2 and keyed_by_input and seq < $3 and lost is null`,
    [runId, digest, seq],
  );
}

/** Returns the latest writes that these cells did with the call's tool, except those that were requested again. */
export function readWritesOfCells(sql: Sql, { runId, tool }: OpenCall, cells: string[]) {
  return sql.query<{ id: string; input: unknown }>(
    `select effect_id as id, input from durable_ptc._calls c
     where run_id = $1 and tool = $2 and cell = any($3) and state = 'succeeded' and effect_id is not null
       and not exists (
         select from durable_ptc._calls where run_id = $1 and digest = c.digest and keyed_by_input and seq > c.seq)
     order by seq desc limit 100`,
    [runId, tool, cells],
  );
}

export interface Settlement extends Outcome {
  effectId?: string;
  /** The id of the run that did the write, if this call reuses another call's effect. */
  reusedFrom?: string | null;
  /** Whether this is a write that a dry run skipped. */
  skipped?: boolean;
}

function toRow({ runId, seq }: CallKey, settlement: Settlement) {
  const { state, result, detail, effectId, reusedFrom, skipped = false, unexpected = false } = settlement;
  const text = JSON.stringify(result);
  const bytes = Buffer.byteLength(text);
  return {
    run_id: runId,
    seq,
    state,
    result: text,
    bytes,
    detail: json(detail),
    effectId,
    reusedFrom,
    skipped,
    unexpected,
  };
}

/** Records the calls' outcomes. An outcome is never overwritten, since it may already have been sent to Claude. */
async function settleRows(sql: Sql, rows: ReturnType<typeof toRow>[]): Promise<never[]> {
  const seqs = rows.map(({ seq }) => seq);
  return sql.query(
    `update durable_ptc._calls c
     set state = o.state, result = o.result::json, bytes = o.bytes, detail = coalesce(o.detail::json, c.detail),
       effect_id = coalesce(o."effectId", c.effect_id), reused_from = o."reusedFrom", skipped = o.skipped,
       unexpected = o.unexpected, failures = c.failures + (o.state = 'failed')::int, last_resort = null,
       settled_at = clock_timestamp()
     from json_to_recordset($1) as o(run_id text, seq int, state text, result text, bytes int, detail text,
       "effectId" text, "reusedFrom" text, skipped boolean, unexpected boolean)
     where c.run_id = o.run_id and c.seq = o.seq and c.state = 'open'
       -- Without this redundant condition, a plan that was cached while the table was small keeps scanning all of it.
       and c.run_id = any(${arrayParam('$2', 'text')}) and c.seq between $3 and $4`,
    [JSON.stringify(rows), [...new Set(rows.map((row) => row.run_id))], Math.min(...seqs), Math.max(...seqs)],
  );
}

const settleGrouped = groupQueries(settleRows, ({ bytes }) => bytes);

export async function settleRead(sql: Sql, call: CallKey, outcome: Outcome): Promise<void> {
  await settleGrouped(sql, toRow(call, outcome));
}

/** A write is not grouped with other calls, because it may be part of a transaction or be blocked by one. */
export async function settleWrite(sql: Sql, call: CallKey, settlement: Settlement): Promise<void> {
  await settleRows(sql, [toRow(call, settlement)]);
}

/** Counts a failed attempt. `fallbackResult` is the call's result if no retry succeeds before the deadline. */
export async function recordFailure(sql: Sql, call: OpenCall, detail?: string, fallbackResult?: Outcome['result']) {
  await sql.query(
    `update durable_ptc._calls set failures = $3, detail = $4, last_resort = $5
     where run_id = $1 and seq = $2 and state = 'open'`,
    [call.runId, call.seq, call.failures + 1, json(detail), json(fallbackResult)],
  );
}

/** Fails a pause's open calls if all of them have a fallback result. Returns whether no call is left open. */
export async function failCallsAtDeadline(sql: Sql, { runId, entry }: OpenCall): Promise<boolean> {
  const rows = await sql.query(
    `with open as (
       select c.seq, c.last_resort from durable_ptc._entries e
       join durable_ptc._calls c on c.run_id = e.run_id and c.seq between e.first_seq and e.last_seq
       where e.run_id = $1 and e.n = $2 and c.state = 'open'
     ), all_have_fallback as (
       select where not exists (select from open where last_resort is null)
     ), failed as (
       update durable_ptc._calls set state = 'failed', result = last_resort, settled_at = clock_timestamp()
       where run_id = $1 and seq in (select seq from open) and state = 'open' and exists (select from all_have_fallback)
     )
     select from all_have_fallback`,
    [runId, entry],
  );
  return rows.length > 0;
}

export interface CallAnswer extends Pick<Outcome, 'state' | 'result'> {
  entry: number;
  useId: string;
}

/** Returns the outcomes of these entries' calls, in the order in which the calls were made. */
export function readAnswers(sql: Sql, runId: string, entries: number[]): Promise<CallAnswer[]> {
  return sql.query(
    `select c.* from unnest(${arrayParam('$2', 'int')}) as wanted(n), lateral (
       select c.entry, c.use_id as "useId", c.state, c.result from durable_ptc._entries e
       join durable_ptc._calls c on c.run_id = e.run_id and c.seq between e.first_seq and e.last_seq
       where e.run_id = $1 and e.n = wanted.n and c.state <> 'open' order by c.block) c`,
    [runId, entries],
  );
}
