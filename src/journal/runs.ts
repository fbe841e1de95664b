import { randomUUID } from 'node:crypto';
import { UsageError } from '../base/errors.js';
import type { FinalStatus, Usage } from '../definitions/run.js';
import { groupQueries } from './group-queries.js';
import { json, msFromNow, type Sql } from './journal.js';
import type { Plan, RunSettings } from './plan.js';
import { IS_DURATION_EXCEEDED, type StopReason } from './run-state.js';

export interface RunRequest {
  id: string;
  job: string;
  input: unknown;
  dryRun: boolean;
  /** The id of the run that this run continues. */
  after: string | null;
  /** The text of a pinned script. */
  pinned: string | null;
  direct: boolean;
  taskQueue: string;
  asOf: Date;
}

export type StoredRun = RunRequest & { status: 'running' | FinalStatus; retries: number; batchId: string | null };

/** Returns false if the id is taken. */
export async function insertRun(sql: Sql, request: RunRequest): Promise<boolean> {
  const { id, job, input, dryRun, after, pinned, taskQueue, asOf, direct } = request;
  const rows = await sql.query(
    `insert into durable_ptc._runs (id, job, input, dry_run, after_id, pinned, task_queue, as_of, direct)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict do nothing returning id`,
    [id, job, json(input), dryRun, after, json(pinned), taskQueue, asOf, direct],
  );
  return rows.length > 0;
}

export async function readStoredRun(sql: Sql, id: string): Promise<StoredRun | undefined> {
  const [run] = await sql.query<StoredRun>(
    `select id, job, input, dry_run as "dryRun", after_id as after, pinned, task_queue as "taskQueue", as_of as "asOf",
       direct, status, retries, batch_id as "batchId"
     from durable_ptc._runs where id = $1`,
    [id],
  );
  return run;
}

export async function requireStoredRun(sql: Sql, id: string): Promise<StoredRun> {
  const run = await readStoredRun(sql, id);
  if (!run) throw new UsageError(`The journal has no run "${id}".`);
  return run;
}

/** Returns whether run `id` is the first run to continue run `after`. */
export async function isFirstContinuation(sql: Sql, id: string, after: string): Promise<boolean> {
  const [first] = await sql.query<{ id: string }>(
    'select id from durable_ptc._runs where after_id = $1 order by created_at, id limit 1',
    [after],
  );
  return first?.id === id;
}

/**
 * Stores the run's plan and settings and starts its clock. Returns false if another attempt has done so. This also
 * clears `queued`, because if an item is retried before its old workflow has closed, that workflow starts the item
 * without the batch releasing it.
 */
export async function beginRun(sql: Sql, id: string, plan: Plan, settings: RunSettings): Promise<boolean> {
  const rows = await sql.query(
    `update durable_ptc._runs set plan = $2, model = $3, contracts = $4, settings = $5, overtime_at = ${msFromNow('$6')},
       queued = false
     where id = $1 and settings is null returning id`,
    [id, json(plan), plan.model, json(plan.contracts), json(settings), settings.limits.duration],
  );
  return rows.length > 0;
}

/** Asks a run to stop. If it has already been asked, the first reason is kept. */
export async function stopRun(sql: Sql, id: string, stop: StopReason): Promise<void> {
  const text = `update durable_ptc._runs set stop = $2 where id = $1 and status = 'running' and stop is null`;
  await sql.query(text, [id, json(stop)]);
}

/** SQL that tests whether run `r` may start no more calls. */
export const MUST_STOP = `(r.stop is not null or r.status <> 'running' or ${IS_DURATION_EXCEEDED})`;

export const mustStop = groupQueries(async (sql, ids: string[]) => {
  const rows = await sql.query<{ id: string }>(
    `select id from durable_ptc._runs r where id = any($1) and ${MUST_STOP}`,
    [ids],
  );
  const stopped = new Set(rows.map(({ id }) => id));
  return ids.map((id) => stopped.has(id));
});

/** Stops the run's clock when the run starts to wait for a person, and restarts it afterwards. */
export async function setRunWaiting(sql: Sql, id: string, waiting: boolean): Promise<void> {
  await sql.query(
    `update durable_ptc._runs
     set overtime_at = overtime_at + coalesce(now() - waiting_since, '0'), waiting_since = case when $2 then now() end,
       decided = decided and $2
     where id = $1`,
    [id, waiting],
  );
}

/** Records that the request after entry `n` is about to be sent. Returns true if it may have been sent before. */
export async function markSent(sql: Sql, id: string, n: number): Promise<boolean> {
  const rows = await sql.query(
    'update durable_ptc._runs set sent_after = $2 where id = $1 and sent_after < $2 returning id',
    [id, n],
  );
  return rows.length === 0;
}

/** Undoes `markSent` when the API rejected the request without processing it, so that a retry is not a repeat. */
export async function unmarkSent(sql: Sql, id: string, n: number): Promise<void> {
  await sql.query('update durable_ptc._runs set sent_after = $2 - 1 where id = $1 and sent_after = $2', [id, n]);
}

export async function setNotice(sql: Sql, id: string, notice: string | null): Promise<void> {
  await sql.query('update durable_ptc._runs set notice = $2 where id = $1', [id, json(notice)]);
}

/** Adds to the run's usage and to its batch's cost. One unknown cost makes the run's total cost unknown. */
export async function addUsage(sql: Sql, id: string, usage: Usage): Promise<void> {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, costUsd } = usage;
  await sql.query(
    `with run as (
       update durable_ptc._runs
       set input_tokens = input_tokens + $2, output_tokens = output_tokens + $3, cost_usd = cost_usd + $6,
         cache_read_tokens = cache_read_tokens + $4, cache_write_tokens = cache_write_tokens + $5, last_charge = $7
       where id = $1 and last_charge is distinct from $7 returning batch_id)
     update durable_ptc._batches set cost_usd = cost_usd + coalesce($6, 0) where id = (select batch_id from run)`,
    [id, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, costUsd, randomUUID()],
  );
}

/** Returns the input of the last valid `submit_result` call outside a lost cell. */
export async function readSubmission(sql: Sql, id: string): Promise<unknown> {
  const [call] = await sql.query<{ input: unknown }>(
    `select input from durable_ptc._calls
     where run_id = $1 and tool = 'submit_result' and state = 'succeeded' and lost is null order by seq desc limit 1`,
    [id],
  );
  return call?.input;
}

export interface RunResult {
  status: FinalStatus;
  text: string | null;
  error: string | null;
  outputJson?: string;
}

/** `retries` keeps a late attempt from ending a run that has since been retried. */
export async function endRun(sql: Sql, id: string, retries: number, result: RunResult): Promise<void> {
  await sql.query(
    `update durable_ptc._runs set status = $3, text = $4, error = $5, output = $6, notice = null, ended_at = now()
     where id = $1 and retries = $2 and status = 'running'`,
    [id, retries, result.status, json(result.text), json(result.error), result.outputJson],
  );
}

/** Reopens those of the runs that are failed, incomplete or cancelled, and returns their ids. */
export async function reopenRuns(sql: Sql, ids: string[]): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `update durable_ptc._runs
     set status = 'running', retries = retries + 1, settings = null, stop = null, error = null, output = null,
       overtime_at = null, waiting_since = null, decided = false, ended_at = null
     where id = any($1) and status in ('incomplete', 'failed', 'cancelled') returning id`,
    [ids],
  );
  return rows.map(({ id }) => id);
}
