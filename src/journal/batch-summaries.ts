import type { Batch, ItemResult } from '../definitions/batch.js';
import { hasEnded, type Status } from '../definitions/run.js';
import type { Sql } from './journal.js';
import { MAX_LISTED, readSkippedWrites } from './summaries.js';
import { usageJson } from './usage.js';
import { readWaitingInBatch, toWaitingCall } from './waiting.js';

const MAX_PAGE_ITEMS = 1000;
const MAX_PAGE_BYTES = 1_000_000;

type Row = Pick<Batch, 'job' | 'status' | 'error' | 'dryRun' | 'usage'> &
  Batch['items'] &
  Record<'started' | 'waiting' | 'endedInWindow' | 'windowMs', number>;

export async function readBatch(sql: Sql, id: string): Promise<Batch | undefined> {
  const [row] = await sql.query<Row>(
    `select b.job, b.status, b.error, b.dry_run as "dryRun", b.total, b.completed, b.incomplete, b.failed, b.pending,
       ${usageJson('b')} as usage,
       extract(epoch from now() - window_start) * 1000 as "windowMs", r.*
     from durable_ptc.batches b
     -- The rate is measured over a recent window, so that an old outage does not distort the estimate.
     cross join lateral (
       select greatest(opened_at, now() - interval '15 min') as window_start from durable_ptc._batches where id = b.id) s
     cross join lateral (
       select count(*) filter (where not queued and ended_at is null) as started,
         -- The view is in a subquery: costed per item, it makes PostgreSQL spend seconds on JIT compilation.
         count(*) filter (where status = 'running' and asleep) + (
           select count(*) from durable_ptc.runs where status = 'waiting' and id = any (array(
             select id from durable_ptc._runs
             where batch_id = b.id and status = 'running' and waiting_since is not null and not asleep))) as waiting,
         count(*) filter (where not queued and ended_at > window_start) as "endedInWindow"
       from durable_ptc._runs where batch_id = b.id) r
     where b.id = $1`,
    [id],
  );
  if (!row) return undefined;
  const { job, status, dryRun, usage, total, completed, incomplete, failed, pending, started, waiting } = row;
  const { endedInWindow, windowMs } = row;
  const remaining = pending - waiting;
  const canEstimate = endedInWindow > 0 && remaining > 0;
  const msLeft = canEstimate ? Math.round((remaining * windowMs) / (endedInWindow + waiting)) : null;
  const defaultError = `${total - completed} of ${total} items did not complete.`;
  return {
    id,
    job,
    status,
    error: hasEnded(status) && status !== 'completed' ? (row.error ?? defaultError) : null,
    dryRun,
    usage,
    items: { total, completed, incomplete, failed, pending },
    waiting: (await readWaitingInBatch(sql, id, MAX_LISTED)).map(toWaitingCall),
    failures: incomplete + failed > 0 ? await readFailedItems(sql, id) : [],
    skippedWrites: dryRun ? await readSkippedWrites(sql, 'batch', id) : [],
    progress: hasEnded(status) ? null : { running: started - waiting, waiting, msLeft },
  };
}

function readFailedItems(sql: Sql, id: string): Promise<Batch['failures']> {
  return sql.query(
    `select id, status, error from durable_ptc._runs
     where batch_id = $1 and status not in ('running', 'completed') and not queued order by item limit $2`,
    [id, MAX_LISTED],
  );
}

/** This is cheap enough to poll many times a second, whatever the batch's size. */
export async function readBatchStatus(sql: Sql, id: string): Promise<Status | undefined> {
  const [row] = await sql.query<{ status: Status }>('select status from durable_ptc.batches where id = $1', [id]);
  return row?.status;
}

/** Returns the next page of results after item number `after`. Only the page after the last item is empty. */
export function readResults(sql: Sql, id: string, after: number): Promise<(ItemResult & { item: number })[]> {
  return sql.query(
    `select item, input, id, case when queued then 'pending' else status end as status, output, error
     from (
       select item, input, id, queued, status, output, error,
         sum(octet_length(concat(input, id, output, error))) over (order by item) as bytes,
         row_number() over (order by item) as row_index
       from durable_ptc.runs where batch_id = $1 and item > $2 order by item limit $3) page
     where row_index = 1 or bytes <= $4 order by item`,
    [id, after, MAX_PAGE_ITEMS, MAX_PAGE_BYTES],
  );
}

/** Returns the ids of the latest batches, and of every batch that has not ended. */
export async function listBatchIds(sql: Sql, latest: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select id from durable_ptc._batches
     where id in ((select id from durable_ptc._batches order by created_at desc limit $1)
                  union select batch_id from durable_ptc._runs where status = 'running' and batch_id is not null)
     order by created_at desc`,
    [latest],
  );
  return rows.map(({ id }) => id);
}
