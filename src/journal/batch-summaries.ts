import type { Batch, ItemResult } from '../definitions/batch.js';
import { callId } from '../definitions/ids.js';
import { hasEnded, type Status } from '../definitions/run.js';
import type { Sql } from './journal.js';
import { usageJson } from './usage.js';
import { toWaitingCall, type Waiting } from './waiting.js';

const MOST_LISTED = 100;
const PAGE = { items: 1000, bytes: 1_000_000 };

type Row = Pick<Batch, 'job' | 'status' | 'error' | 'dryRun' | 'usage'> &
  Batch['items'] &
  Record<'started' | 'idle' | 'lately' | 'latelyMs', number>;

export async function readBatch(sql: Sql, id: string): Promise<Batch | undefined> {
  const [row] = await sql.query<Row>(
    `select b.job, b.status, b.error, b.dry_run as "dryRun", b.total, b.completed, b.incomplete, b.failed, b.pending,
       ${usageJson('b')} as usage,
       extract(epoch from now() - since) * 1000 as "latelyMs", r.*
     from durable_ptc.batches b
     -- The pace is that of the last few minutes, so an outage long ago does not spoil the estimate.
     cross join lateral (
       select greatest(opened_at, now() - interval '15 min') as since from durable_ptc._batches where id = b.id) s
     cross join lateral (
       select count(*) filter (where not queued and ended_at is null) as started,
         -- The view is asked apart. Priced for every item, it has PostgreSQL compile the statement, for seconds.
         count(*) filter (where status = 'running' and asleep) + (
           select count(*) from durable_ptc.runs where status = 'waiting' and id = any (array(
             select id from durable_ptc._runs
             where batch_id = b.id and status = 'running' and waiting_since is not null and not asleep))) as idle,
         count(*) filter (where not queued and ended_at > since) as lately
       from durable_ptc._runs where batch_id = b.id) r
     where b.id = $1`,
    [id],
  );
  if (!row) return undefined;
  const { job, status, dryRun, usage, total, completed, incomplete, failed, pending, started, idle, lately } = row;
  const msLeft = lately > 0 && pending > idle ? Math.round(((pending - idle) * row.latelyMs) / (lately + idle)) : null;
  const shortfall = `${total - completed} of ${total} items did not complete.`;
  return {
    id,
    job,
    status,
    error: hasEnded(status) && status !== 'completed' ? (row.error ?? shortfall) : null,
    dryRun,
    usage,
    items: { total, completed, incomplete, failed, pending },
    waiting: await readWaitingCalls(sql, id),
    failures: incomplete + failed > 0 ? await readFailedItems(sql, id) : [],
    skippedWrites: dryRun ? await readSkippedWrites(sql, id) : [],
    progress: hasEnded(status) ? null : { running: started - idle, waiting: idle, msLeft },
  };
}

async function readWaitingCalls(sql: Sql, id: string): Promise<Batch['waiting']> {
  const calls = await sql.query<Waiting>(
    `select w.run_id as "runId", w.seq, w.tool, w.input, w.waits as reason
     from durable_ptc._waiting w join durable_ptc._runs r on r.id = w.run_id
     where r.batch_id = $1 and w.waits is not null order by r.item, w.seq limit $2`,
    [id, MOST_LISTED],
  );
  return calls.map(toWaitingCall);
}

function readFailedItems(sql: Sql, id: string): Promise<Batch['failures']> {
  return sql.query(
    `select id, status, error from durable_ptc._runs
     where batch_id = $1 and status not in ('running', 'completed') and not queued order by item limit $2`,
    [id, MOST_LISTED],
  );
}

async function readSkippedWrites(sql: Sql, id: string): Promise<Batch['skippedWrites']> {
  const rows = await sql.query<{ runId: string; seq: number; tool: string; input: unknown }>(
    `select c.run_id as "runId", c.seq, c.tool, c.input
     from durable_ptc._runs r join durable_ptc._calls c on c.run_id = r.id
     where r.batch_id = $1 and c.skipped and not c.repeated order by r.item, c.seq limit $2`,
    [id, MOST_LISTED],
  );
  return rows.map(({ runId, seq, ...call }) => ({ call: callId(runId, seq), ...call }));
}

/** Cheap enough to ask many times a second, whatever the batch's size. */
export async function readBatchStatus(sql: Sql, id: string): Promise<Status | undefined> {
  const [row] = await sql.query<{ status: Status }>('select status from durable_ptc.batches where id = $1', [id]);
  return row?.status;
}

/** The results that follow the first `after`: about a megabyte of them, but always one, until there are none. */
export function readResults(sql: Sql, id: string, after: number): Promise<(ItemResult & { item: number })[]> {
  return sql.query(
    `select item, input, id, case when queued then 'pending' else status end as status, output, error
     from (
       select item, input, id, queued, status, output, error,
         sum(octet_length(concat(input, id, output, error))) over (order by item) as bytes,
         row_number() over (order by item) as place
       from durable_ptc.runs where batch_id = $1 and item > $2 order by item limit $3) page
     where place = 1 or bytes <= $4 order by item`,
    [id, after, PAGE.items, PAGE.bytes],
  );
}

/** The latest batches, and every batch that has not ended. */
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
