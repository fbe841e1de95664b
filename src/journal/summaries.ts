import { callId } from '../definitions/ids.js';
import { hasEnded, type Run, type Status } from '../definitions/run.js';
import type { Position } from './entry.js';
import { readFailures } from './failures.js';
import { grouped } from './grouped.js';
import { list, msUntil, type Sql } from './journal.js';
import { usageJson } from './usage.js';
import { readWaiting, toWaitingCall } from './waiting.js';

const MOST_CALLS = 100;

type Row = Pick<Run, 'id' | 'job' | 'status' | 'text' | 'output' | 'error' | 'dryRun' | 'usage'> &
  Record<'total' | 'declined' | 'faulty' | 'waits' | 'done' | 'reused' | 'pauseDone' | 'pauseTotal', number> & {
    position: Position | null;
    msLeft: number | null;
    notice: string | null;
  };

export async function readRun(sql: Sql, id: string): Promise<Run | undefined> {
  const [row] = await sql.query<Row>(
    `select r.id, r.job, r.status, r.text, r.output, r.error, r.dry_run as "dryRun",
       ${usageJson('r')} as usage,
       (select case when stop is null then notice else '"Stopping"' end as notice from durable_ptc._runs where id = r.id),
       (select count(*) from durable_ptc._effects where run_id = r.id and state = 'done') as done,
       e.position, ${msUntil('e.deadline')} as "msLeft", c.*
     from durable_ptc.runs r
     left join lateral (
       select n, position, deadline from durable_ptc._entries where run_id = r.id order by n desc limit 1) e on true
     cross join lateral (
       select count(*) filter (where not repeated) as total,
         count(*) filter (where not repeated and state = 'declined') as declined,
         count(*) filter (where state in ('failed', 'refused')) as faulty,
         count(*) filter (where state = 'open' and waits is not null) as waits,
         count(*) filter (where not repeated and reused_from is not null) as reused,
         count(*) filter (where entry = e.n and state <> 'open') as "pauseDone",
         count(*) filter (where entry = e.n) as "pauseTotal"
       from durable_ptc._calls where run_id = r.id) c
     where r.id = $1`,
    [id],
  );
  if (!row) return undefined;
  const { job, status, text, output, error, dryRun, usage, position, msLeft, notice } = row;
  const failures = row.faulty > 0 ? await readFailures(sql, id, MOST_CALLS) : [];
  return {
    id,
    job,
    status,
    text,
    output,
    error,
    dryRun,
    rounds: position?.rounds ?? 0,
    recoveries: position?.recoveries ?? 0,
    calls: { total: row.total, failed: failures[0]?.total ?? 0, declined: row.declined },
    effects: { done: row.done, reused: row.reused },
    usage,
    waiting: row.waits > 0 ? (await readWaiting(sql, id)).map(toWaitingCall) : [],
    failures: failures.map(({ seq, tool, result, detail }) => ({
      call: callId(id, seq),
      tool,
      error: detail ?? result,
    })),
    declinedCalls: row.declined > 0 ? await readDeclinedCalls(sql, id) : [],
    skippedWrites: dryRun ? await readSkippedWrites(sql, id) : [],
    progress: hasEnded(status)
      ? null
      : {
          calls: { done: row.pauseDone, total: row.pauseTotal },
          msLeft: msLeft && Math.max(0, Math.round(msLeft)),
          notice,
        },
  };
}

async function readDeclinedCalls(sql: Sql, id: string): Promise<Run['declinedCalls']> {
  const rows = await sql.query<{ seq: number; tool: string; result: string }>(
    `select seq, tool, result from durable_ptc._calls
     where run_id = $1 and state = 'declined' and not repeated order by seq limit $2`,
    [id, MOST_CALLS],
  );
  return rows.map(({ seq, tool, result }) => ({
    call: callId(id, seq),
    tool,
    message: result.replace(/^Error: /, ''),
  }));
}

async function readSkippedWrites(sql: Sql, id: string): Promise<Run['skippedWrites']> {
  const rows = await sql.query<{ seq: number; tool: string; input: unknown }>(
    'select seq, tool, input from durable_ptc._calls where run_id = $1 and skipped and not repeated order by seq',
    [id],
  );
  return rows.map(({ seq, ...call }) => ({ call: callId(id, seq), ...call }));
}

/** Cheap enough to ask many times a second, for many runs. */
export const readStatus = grouped(async (sql, ids: string[]) => {
  const rows = await sql.query<{ id: string; status: Status }>(
    `select r.* from unnest(${list('$1', 'text')}) wanted(id),
       lateral (select id, status from durable_ptc.runs where id = wanted.id limit 1) r`,
    [ids],
  );
  const statuses = new Map(rows.map(({ id, status }) => [id, status]));
  return ids.map((id) => statuses.get(id));
});

/** The latest runs that are not items of a batch, and every run that has a call waiting for a person. */
export async function listRunIds(sql: Sql, latest: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select id from durable_ptc._runs
     where id in ((select id from durable_ptc._runs where batch_id is null order by created_at desc limit $1)
                  union select run_id from durable_ptc._waiting where waits is not null)
     order by created_at desc`,
    [latest],
  );
  return rows.map(({ id }) => id);
}
