// The queries behind a report. Reports get shared, so none of these selects a call's `detail`, which may hold secrets.

import { EMULATED_ID_PREFIX } from '../definitions/ids.js';
import type { Run } from '../definitions/run.js';
import type { Outcome } from './calls.js';
import type { Decision } from './decisions.js';
import type { LedgerEntry } from './effect-search.js';
import type { Entry, Position } from './entry.js';
import { LEFT_UNDONE } from './failures.js';
import type { Sql } from './journal.js';
import { toIso } from './journal.js';
import { usageJson } from './usage.js';

/** Makes the rest of the transaction read one snapshot of the journal, and returns the time of that snapshot. */
export async function beginSnapshot(sql: Sql): Promise<string> {
  await sql.query('set transaction isolation level repeatable read, read only');
  const [row] = await sql.query<{ now: string }>(`select ${toIso('now()')} as now`);
  return String(row?.now);
}

type RunField = 'id' | 'job' | 'status' | 'text' | 'output' | 'error' | 'dryRun' | 'usage' | 'rounds' | 'recoveries';

export interface RunRecord extends Pick<Run, RunField> {
  input: unknown;
  model: string | null;
  /** Whether the run is an item that its batch has not started. */
  queued: boolean;
  /** Whether the run began with a pinned script. */
  pinned: boolean;
  /** Whether the run's responses came from the emulator and not from the API. */
  emulated: boolean;
  asOf: string;
  /** When a worker began the run. */
  startedAt: string | null;
  endedAt: string | null;
}

/** Returns the run with this id, or the items of the batch with this id. */
export async function readRunRecords(sql: Sql, id: string): Promise<RunRecord[]> {
  // PostgreSQL's JSON operators fail on a document that contains a NUL, so documents are read whole or matched as text.
  const rows = await sql.query<RunRecord & { position: Position | null }>(
    `select r.id, r.job, v.status, r.input, r.output, r.text, r.error, r.dry_run as "dryRun", r.model, r.queued,
       r.pinned is not null as pinned, ${toIso('r.as_of')} as "asOf", ${toIso('r.ended_at')} as "endedAt",
       ${usageJson('r')} as usage,
       (select ${toIso('created_at')} from durable_ptc._entries where run_id = r.id and n = 1) as "startedAt",
       (select position from durable_ptc._entries where run_id = r.id order by n desc limit 1),
       coalesce((select strpos(body::text, '"id":"${EMULATED_ID_PREFIX}') > 0 from durable_ptc._entries
                 where run_id = r.id and starts_with(body::text, '{"kind":"response"') order by n limit 1), false) as emulated
     from durable_ptc._runs r join durable_ptc.runs v using (id)
     where r.id = $1 or r.batch_id = $1 order by r.item`,
    [id],
  );
  return rows.map(({ position, ...run }) => ({
    ...run,
    rounds: position?.rounds ?? 0,
    recoveries: position?.recoveries ?? 0,
  }));
}

export type BatchTimes = Pick<RunRecord, 'asOf' | 'startedAt' | 'endedAt'>;

export async function readBatchTimes(sql: Sql, id: string): Promise<BatchTimes | undefined> {
  const [times] = await sql.query<BatchTimes>(
    `select ${toIso('as_of')} as "asOf", ${toIso('created_at')} as "startedAt", ${toIso('ended_at')} as "endedAt"
     from durable_ptc.batches where id = $1`,
    [id],
  );
  return times;
}

export interface TimedEntry extends Entry {
  at: string;
  deadline: string | null;
  position: Position;
}

export function readTimedEntries(sql: Sql, runId: string): Promise<TimedEntry[]> {
  return sql.query(
    `select n, body, position, ${toIso('created_at')} as at, ${toIso('deadline')} as deadline
     from durable_ptc._entries where run_id = $1 order by n`,
    [runId],
  );
}

export interface CallRecord {
  id: string;
  entry: number;
  /** Null for a direct call. */
  cell: string | null;
  tool: string;
  input: unknown;
  state: 'open' | Outcome['state'];
  /** What was sent to Claude. */
  result: Outcome['result'] | null;
  /** Whether the call is a write that its tool declined without marking that as expected. */
  unexpected: boolean;
  failedAttempts: number;
  /** Whether the call reused the outcome of an earlier call in a lost cell. */
  fromJournal: boolean;
  /** Whether a later call repeats this call after a recovery, and so replaces it. */
  repeated: boolean;
  settledAt: string | null;
}

/** The results of successful calls can be huge, so they are only read if `withResults` is set. */
export function readCallRecords(sql: Sql, runId: string, withResults: boolean): Promise<CallRecord[]> {
  return sql.query(
    `select run_id || '#' || seq as id, entry, cell, tool, input, state, unexpected, failures as "failedAttempts",
       case when $2 or state <> 'succeeded' then result end as result, copied as "fromJournal", repeated,
       ${toIso('settled_at')} as "settledAt"
     from durable_ptc._calls where run_id = $1 order by seq`,
    [runId, withResults],
  );
}

export interface CallCounts extends Record<'total' | 'succeeded' | 'declined' | 'open' | 'retried', number> {
  tool: string;
  /** The runs in which a call of this tool left its work undone. */
  runsWithErrors: string[];
}

/** `declined` leaves out the writes that were declined unexpectedly, because those count as failed. */
export function countCalls(sql: Sql, runIds: string[]): Promise<CallCounts[]> {
  return sql.query(
    `select tool, count(*) as total, count(*) filter (where state = 'succeeded') as succeeded,
       count(*) filter (where state = 'declined' and not unexpected) as declined,
       count(*) filter (where state = 'open') as open,
       count(*) filter (where failures > (state = 'failed')::int) as retried,
       coalesce(array_agg(distinct run_id) filter (where ${LEFT_UNDONE}), '{}') as "runsWithErrors"
     from durable_ptc._calls where run_id = any($1) and not repeated group by tool order by min(seq), tool`,
    [runIds],
  );
}

export interface PauseCounts {
  total: number;
  /** The pauses in which a call had no outcome by the deadline. */
  late: number;
}

export async function countPauses(sql: Sql, runIds: string[]): Promise<PauseCounts> {
  const [tally = { total: 0, late: 0 }] = await sql.query<PauseCounts>(
    `select count(*) as total, count(*) filter (where answered_at > deadline) as late
     from (
       select c.run_id, c.entry, max(coalesce(c.settled_at, r.ended_at, now())) as answered_at
       from durable_ptc._calls c join durable_ptc._runs r on r.id = c.run_id
       where c.run_id = any($1) group by c.run_id, c.entry) p
     join durable_ptc._entries e on e.run_id = p.run_id and e.n = p.entry`,
    [runIds],
  );
  return tally;
}

/** A call of a write tool, with the ledger entry of its effect. */
export interface WriteRecord extends Pick<CallRecord, 'id' | 'tool' | 'input' | 'state' | 'result'> {
  runId: string;
  effectId: string;
  digest: string;
  skipped: boolean;
  /** Whether the call was last seen waiting for a person. `readWaiting` says whether it still is. */
  mayBeWaiting: boolean;
  /** The state of the ledger entry, or null if there is no entry that answers this call. */
  ledger: LedgerEntry['state'] | null;
  /** The run, tool name and digest of the call that made the ledger entry. */
  ledgerRun: string | null;
  ledgerTool: string | null;
  ledgerDigest: string | null;
  /** Whether the ledger entry was made by this call, or by a call that this call repeats. */
  own: boolean;
  key: string | null;
  doneAt: string | null;
}

export function readWrites(sql: Sql, runIds: string[]): Promise<WriteRecord[]> {
  // Matching digests is not enough: a call with other notes, or under a new tool name, has a different digest from the
  // entry that it reuses or waits on.
  return sql.query(
    `select c.run_id || '#' || c.seq as id, c.run_id as "runId", c.tool, c.input, c.state, c.result, c.digest,
       c.effect_id as "effectId", c.skipped, c.waits is not null and c.state = 'open' as "mayBeWaiting",
       e.key, e.state as ledger, e.run_id as "ledgerRun", e.tool as "ledgerTool", e.digest as "ledgerDigest",
       ${toIso('e.done_at')} as "doneAt",
       coalesce(e.run_id = c.run_id
         and c.origin = (select origin from durable_ptc._calls where run_id = e.run_id and seq = e.seq), false) as own
     from unnest($1::text[]) with ordinality wanted(id, ordinal)
     join durable_ptc._calls c on c.run_id = wanted.id
     left join durable_ptc._effects e on e.id = c.effect_id
       and (e.digest = c.digest or c.reused_from is not null or (c.waits = 'in_doubt' and c.state = 'open'))
     where c.effect_id is not null and not c.repeated order by wanted.ordinal, c.seq`,
    [runIds],
  );
}

export interface DecisionRecord extends Decision {
  runId: string;
  call: string;
  tool: string;
  /** The effect of the call on which the decision was made, or null for a read. */
  effectId: string | null;
  digest: string;
  /** Whether the decision was about a possible repeat. */
  possibleRepeat: boolean;
  at: string;
}

/** Returns the decisions made in these runs, and those in any run that resolved one of these digests as done. */
export function readDecisionRecords(sql: Sql, runIds: string[], digests: string[]): Promise<DecisionRecord[]> {
  return sql.query(
    `select d.run_id as "runId", d.run_id || '#' || d.seq as call, d.digest, d.verdict, d.decided_by as by, d.reason,
       c.tool, coalesce(nullif(d.repeat_id, ''), c.effect_id) as "effectId", d.repeat_id <> '' as "possibleRepeat",
       ${toIso('d.decided_at')} as at
     from durable_ptc._decisions d
     cross join lateral (select tool, effect_id from durable_ptc._calls where run_id = d.run_id and seq = d.seq limit 1) c
     where d.run_id in (select unnest($1::text[])) or (d.verdict = 'done' and d.digest in (select unnest($2::text[])))
     order by d.decided_at`,
    [runIds, digests],
  );
}
