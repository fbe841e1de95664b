import { randomUUID } from 'node:crypto';
import { UsageError } from '../base/errors.js';
import type { FinalStatus, Usage } from '../definitions/run.js';
import { grouped } from './grouped.js';
import { inMs, json, type Sql } from './journal.js';
import type { Plan, RunSettings } from './plan.js';
import { OVERTIME, type StopReason } from './run-state.js';

export type StoredRun = RunRequest & { status: 'running' | FinalStatus; retries: number; batchId: string | null };

/** False if a run has that id already. */
export async function insertRun(sql: Sql, order: RunRequest): Promise<boolean> {
  const rows = await sql.query(
    `insert into durable_ptc._runs (id, job, input, dry_run, after_id, pinned, task_queue, as_of, direct)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict do nothing returning id`,
    [
      order.id,
      order.job,
      json(order.input),
      order.dryRun,
      order.after,
      json(order.pinned),
      order.taskQueue,
      order.asOf,
      order.direct,
    ],
  );
  return rows.length > 0;
}

export async function readStoredRun(sql: Sql, id: string): Promise<StoredRun | undefined> {
  const [order] = await sql.query<StoredRun>(
    `select id, job, input, dry_run as "dryRun", after_id as after, pinned, task_queue as "taskQueue", as_of as "asOf",
       direct, status, retries, batch_id as "batchId"
     from durable_ptc._runs where id = $1`,
    [id],
  );
  return order;
}

/** Whether this is the first of the runs that continue one earlier run. */
export async function isFirstContinuation(sql: Sql, id: string, after: string): Promise<boolean> {
  const [first] = await sql.query<{ id: string }>(
    'select id from durable_ptc._runs where after_id = $1 order by created_at, id limit 1',
    [after],
  );
  return first?.id === id;
}

/**
 * Starts the run's clock. False if another attempt has. A retried run keeps the plan that it has.
 * An item that is retried before its workflow has closed is begun by that one, and so leaves its batch's queue here.
 */
export async function beginRun(sql: Sql, id: string, plan: Plan, settings: RunSettings): Promise<boolean> {
  const rows = await sql.query(
    `update durable_ptc._runs set plan = $2, model = $3, contracts = $4, settings = $5, overtime_at = ${inMs('$6')},
       queued = false
     where id = $1 and settings is null returning id`,
    [id, json(plan), plan.model, json(plan.contracts), json(settings), settings.limits.duration],
  );
  return rows.length > 0;
}

/** Asks a run to end. The first reason stands. */
export async function stopRun(sql: Sql, id: string, stop: StopReason): Promise<void> {
  await sql.query(`update durable_ptc._runs set stop = $2 where id = $1 and status = 'running' and stop is null`, [
    id,
    json(stop),
  ]);
}

export const MUST_STOP = `(r.stop is not null or r.status <> 'running' or ${OVERTIME})`;

export const mustStop = grouped(async (sql, ids: string[]) => {
  const rows = await sql.query<{ id: string }>(
    `select id from durable_ptc._runs r where id = any($1) and ${MUST_STOP}`,
    [ids],
  );
  const stopped = new Set(rows.map(({ id }) => id));
  return ids.map((id) => stopped.has(id));
});

/** Stops the run's clock while it waits for a person, and starts it again. */
export async function setRunWaiting(sql: Sql, id: string, idle: boolean): Promise<void> {
  await sql.query(
    `update durable_ptc._runs
     set overtime_at = overtime_at + coalesce(now() - waiting_since, '0'), waiting_since = case when $2 then now() end,
       decided = decided and $2
     where id = $1`,
    [id, idle],
  );
}

/** Notes that the request after entry `n` is about to go. True if it may have gone before. */
export async function markSent(sql: Sql, id: string, n: number): Promise<boolean> {
  const rows = await sql.query(
    'update durable_ptc._runs set sent_after = $2 where id = $1 and sent_after < $2 returning id',
    [id, n],
  );
  return rows.length === 0;
}

/** The API turned the request after entry `n` away unread, so sending it again is no repeat. */
export async function unmarkSent(sql: Sql, id: string, n: number): Promise<void> {
  await sql.query('update durable_ptc._runs set sent_after = $2 - 1 where id = $1 and sent_after = $2', [id, n]);
}

export async function setNotice(sql: Sql, id: string, notice: string | null): Promise<void> {
  await sql.query('update durable_ptc._runs set notice = $2 where id = $1', [id, json(notice)]);
}

/** Adds to the run's usage and its batch's. One unknown cost makes the run's unknown. */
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

/** The input of the last valid `submit_result` outside a lost cell. */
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

/** `retries` keeps a late attempt from ending a run that has been taken up again since. */
export async function endRun(sql: Sql, id: string, retries: number, verdict: RunResult): Promise<void> {
  await sql.query(
    `update durable_ptc._runs set status = $3, text = $4, error = $5, output = $6, notice = null, ended_at = now()
     where id = $1 and retries = $2 and status = 'running'`,
    [id, retries, verdict.status, json(verdict.text), json(verdict.error), verdict.outputJson],
  );
}

/** Takes up again those of the runs that ended short of completing, and gives their ids. */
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

/** What a run was asked to do. */
export interface RunRequest {
  id: string;
  job: string;
  input: unknown;
  dryRun: boolean;
  after: string | null;
  /** The text of a pinned script. */
  pinned: string | null;
  direct: boolean;
  taskQueue: string;
  asOf: Date;
}

/** What the run was asked to do. */
export async function requireStoredRun(sql: Sql, id: string): Promise<StoredRun> {
  const order = await readStoredRun(sql, id);
  if (!order) throw new UsageError(`The journal has no run "${id}".`);
  return order;
}
