import { UsageError } from '../base/errors.js';
import type { BatchLimits } from '../definitions/batch.js';
import { CANCELLED, type FinalStatus, type Status } from '../definitions/run.js';
import { type Journal, json, type Sql } from './journal.js';
import { type RunRequest, reopenRuns } from './runs.js';

/** An insert takes no more items once their JSON has reached this many characters. */
const MAX_CHUNK_CHARACTERS = 2_000_000;

export interface BatchRequest extends Omit<RunRequest, 'input' | 'after' | 'direct'> {
  inputs: unknown[];
  /** A digest of the inputs, in order. */
  digest: string;
  concurrency: number;
  maxCostUsd: number | null;
}

export type StoredBatch = Omit<BatchRequest, 'inputs' | 'digest'> & {
  /** Null until a scheduled batch has its items. */
  digest: string | null;
  status: Status;
  costUsd: number;
};

/** Why a batch starts no more items. */
export interface BatchStop {
  status: Exclude<FinalStatus, 'completed'>;
  error: string;
}

/** Inserts the batch and all of its items atomically. Returns false if a batch or a run already has that id. */
export function insertBatch(journal: Journal, request: BatchRequest): Promise<boolean> {
  return journal.transaction(async (sql) => (await reserveBatch(sql, request)) && insertItems(sql, request));
}

/** The fields of a run or a batch that are known before its input or its items are. */
export type Reservation = Pick<RunRequest, 'id' | 'job' | 'dryRun' | 'taskQueue' | 'asOf'>;

/** Inserts a batch with no items yet. Returns false if the id is taken. */
export async function reserveBatch(sql: Sql, { id, job, dryRun, taskQueue, asOf }: Reservation): Promise<boolean> {
  const rows = await sql.query(
    `insert into durable_ptc._batches (id, job, dry_run, task_queue, as_of) values ($1, $2, $3, $4, $5)
     on conflict do nothing returning id`,
    [id, job, dryRun, taskQueue, asOf],
  );
  return rows.length > 0;
}

/** Adds the items to a reserved batch. Returns false if the batch already has items or has been stopped. */
export function addBatchItems(journal: Journal, request: BatchRequest): Promise<boolean> {
  return journal.transaction((sql) => insertItems(sql, request));
}

async function insertItems(sql: Sql, { id, inputs, ...request }: BatchRequest): Promise<boolean> {
  const filled = await sql.query(
    `update durable_ptc._batches set digest = $2, pinned = $3, concurrency = $4, max_cost_usd = coalesce(max_cost_usd, $5)
     where id = $1 and digest is null and stopped_as is null returning id`,
    [id, request.digest, json(request.pinned), request.concurrency, request.maxCostUsd],
  );
  if (filled.length === 0) return false;

  let offset = 0;
  for (const chunk of serializeInChunks(inputs)) {
    const [row] = await sql.query<{ inserted: number }>(
      `with inserted as (
         insert into durable_ptc._runs (id, job, input, dry_run, task_queue, as_of, batch_id, item, queued)
         select b.id || '/' || ($2 + i.n), b.job, i.input, b.dry_run, b.task_queue, b.as_of, b.id, $2 + i.n, true
         from durable_ptc._batches b, unnest($3::json[]) with ordinality i (input, n)
         where b.id = $1 and not exists (select from durable_ptc._batches where id = b.id || '/' || ($2 + i.n))
         on conflict do nothing returning 1)
       select count(*) as inserted from inserted`,
      [id, offset, chunk],
    );
    if (row?.inserted !== chunk.length) {
      throw new UsageError(`A batch's items get the ids "${id}/1" and up, and one of those is taken. Use another id.`);
    }
    offset += chunk.length;
  }
  return true;
}

function* serializeInChunks(inputs: unknown[]): Iterable<string[]> {
  let chunk: string[] = [];
  let characters = 0;
  for (const input of inputs) {
    const text = JSON.stringify(input);
    chunk.push(text);
    characters += text.length;
    if (characters < MAX_CHUNK_CHARACTERS) continue;
    yield chunk;
    [chunk, characters] = [[], 0];
  }
  if (chunk.length > 0) yield chunk;
}

export async function readStoredBatch(sql: Sql, id: string): Promise<StoredBatch | undefined> {
  const [batch] = await sql.query<StoredBatch>(
    `select id, b.job, b.dry_run as "dryRun", b.pinned, b.task_queue as "taskQueue", b.as_of as "asOf", b.digest,
       b.concurrency, b.max_cost_usd as "maxCostUsd", b.cost_usd as "costUsd", v.status
     from durable_ptc._batches b join durable_ptc.batches v using (id) where id = $1`,
    [id],
  );
  return batch;
}

/** Ends the items that have not started. A cancellation also asks the running items to stop. */
export function stopBatch(journal: Journal, id: string, stop: BatchStop): Promise<void> {
  const cancelled = stop.status === 'cancelled';
  return journal.transaction(async (sql) => {
    // Locking the batch's row first keeps a scheduled batch from getting its items between these statements.
    await sql.query('select from durable_ptc._batches where id = $1 and digest is null for update', [id]);
    // An item that was queued for a retry has run before, so its earlier result is restored from the column `former`.
    const stopped = await sql.query(
      `update durable_ptc._runs
       set stop = coalesce(stop, $3), queued = queued and (former).status is null,
         status = case when queued then coalesce((former).status, 'cancelled') else status end,
         output = case when queued then (former).output end,
         error = case when queued then coalesce((former).error, $2::json) end,
         ended_at = case when queued then coalesce((former).ended_at, now()) end
       where batch_id = $1 and status = 'running' and (queued or $4) returning 1`,
      [id, json(`Not started. ${stop.error}`), json(CANCELLED), cancelled],
    );
    await sql.query(
      'update durable_ptc._batches set stopped_as = $2, error = $3 where id = $1 and ($4 or digest is null)',
      [id, stop.status, json(stop.error), stopped.length > 0],
    );
  });
}

export type ReopenOptions = BatchLimits & { only?: string };

/** Queues the failed, incomplete and cancelled items again: all of them, or the item whose id is `only`. */
export function reopenBatch(journal: Journal, id: string, options: ReopenOptions = {}): Promise<void> {
  return journal.transaction(async (sql) => {
    await checkCanReopen(sql, id, options);
    const items = await sql.query<{ id: string }>(
      `update durable_ptc._runs
       set former = case when not queued then (status, output, error, ended_at)::durable_ptc._ending end
       where batch_id = $1 and status not in ('running', 'completed') and id = coalesce($2, id) returning id`,
      [id, options.only],
    );
    const ids = items.map((item) => item.id);
    await sql.query('update durable_ptc._runs set queued = true where id = any($1)', [await reopenRuns(sql, ids)]);
    await sql.query(
      `update durable_ptc._batches
       set stopped_as = case when $2 then stopped_as end, error = case when $2 then error end, opened_at = now(),
         concurrency = coalesce($3, concurrency), max_cost_usd = coalesce($4, max_cost_usd)
       where id = $1`,
      [id, options.only !== undefined, options.concurrency, options.maxCostUsd],
    );
  });
}

async function checkCanReopen(sql: Sql, id: string, { maxCostUsd, only }: ReopenOptions): Promise<void> {
  const [spent] = await sql.query<{ cost: number; max: number }>(
    `select cost_usd as cost, coalesce($2, max_cost_usd) as max from durable_ptc._batches
     where id = $1 and cost_usd >= coalesce($2, max_cost_usd)`,
    [id, maxCostUsd],
  );
  if (spent) {
    throw new UsageError(
      `Batch "${id}" has already cost $${spent.cost.toFixed(4)}, so a limit of $${spent.max} leaves nothing to spend. Retry the batch with a higher --max-cost.`,
    );
  }
  const [stopping] = await sql.query<{ id: string }>(
    `select id from durable_ptc._runs
     where batch_id = $1 and status = 'running' and stop::text = $2 and id = coalesce($3, id) limit 1`,
    [id, json(CANCELLED), only],
  );
  if (stopping) {
    throw new UsageError(`Item "${stopping.id}" is still stopping. Wait for it to end, and then retry the batch.`);
  }
}
