import { callId } from '../definitions/ids.js';
import { hasEnded, type Run, type Status } from '../definitions/run.js';
import type { Position } from './entry.js';
import { LEFT_UNDONE, readFailures } from './failures.js';
import { groupQueries } from './group-queries.js';
import { arrayParam, msUntil, type Sql } from './journal.js';
import { usageJson } from './usage.js';
import { readWaiting, toWaitingCall } from './waiting.js';

/** The limit on the length of a list of calls or items in a summary. */
export const MAX_LISTED = 100;

type Row = Pick<Run, 'id' | 'job' | 'status' | 'text' | 'output' | 'error' | 'dryRun' | 'usage'> &
  Record<'total' | 'declined' | 'errors' | 'waiting' | 'done' | 'reused' | 'pauseDone' | 'pauseTotal', number> & {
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
         count(*) filter (where ${LEFT_UNDONE}) as errors,
         count(*) filter (where state = 'open' and waits is not null) as waiting,
         count(*) filter (where not repeated and reused_from is not null) as reused,
         count(*) filter (where entry = e.n and state <> 'open') as "pauseDone",
         count(*) filter (where entry = e.n) as "pauseTotal"
       from durable_ptc._calls where run_id = r.id) c
     where r.id = $1`,
    [id],
  );
  if (!row) return undefined;
  const { job, status, text, output, error, dryRun, usage, position, msLeft, notice } = row;
  const failures = row.errors > 0 ? await readFailures(sql, id, MAX_LISTED) : [];
  const calls = { done: row.pauseDone, total: row.pauseTotal };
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
    waiting: row.waiting > 0 ? (await readWaiting(sql, id)).map(toWaitingCall) : [],
    failures: failures.map(({ seq, tool, result, detail }) => ({
      call: callId(id, seq),
      tool,
      error: detail ?? result,
    })),
    declinedCalls: row.declined > 0 ? await readDeclinedCalls(sql, id) : [],
    skippedWrites: dryRun ? await readSkippedWrites(sql, 'run', id) : [],
    progress: hasEnded(status) ? null : { calls, msLeft: msLeft && Math.max(0, Math.round(msLeft)), notice },
  };
}

async function readDeclinedCalls(sql: Sql, id: string): Promise<Run['declinedCalls']> {
  const calls = await sql.query<Run['declinedCalls'][number]>(
    `select run_id || '#' || seq as call, tool, result as message from durable_ptc._calls
     where run_id = $1 and state = 'declined' and not repeated order by seq limit $2`,
    [id, MAX_LISTED],
  );
  return calls.map((call) => ({ ...call, message: call.message.replace(/^Error: /, '') }));
}

/** Returns the writes that a dry run skipped: all of them for a run, and the first `MAX_LISTED` for a batch. */
export function readSkippedWrites(sql: Sql, kind: 'run' | 'batch', id: string): Promise<Run['skippedWrites']> {
  const select = `select c.run_id || '#' || c.seq as call, c.tool, c.input
    from durable_ptc._calls c ${kind === 'batch' ? 'join durable_ptc._runs r on r.id = c.run_id' : ''}
    where c.skipped and not c.repeated`;
  if (kind === 'run') return sql.query(`${select} and c.run_id = $1 order by c.seq`, [id]);
  return sql.query(`${select} and r.batch_id = $1 order by r.item, c.seq limit $2`, [id, MAX_LISTED]);
}

/** This is cheap enough to poll many times a second, for many runs. */
export const readStatus = groupQueries(async (sql, ids: string[]) => {
  const rows = await sql.query<{ id: string; status: Status }>(
    `select r.* from unnest(${arrayParam('$1', 'text')}) wanted(id),
       lateral (select id, status from durable_ptc.runs where id = wanted.id limit 1) r`,
    [ids],
  );
  const statuses = new Map(rows.map(({ id, status }) => [id, status]));
  return ids.map((id) => statuses.get(id));
});

/** Returns the ids of the latest runs outside a batch, and of every run with a call that waits for a person. */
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
