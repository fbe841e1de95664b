import type { FinalStatus } from '../definitions/run.js';
import type { ToolBackoffs } from './backoffs.js';
import { TOOL_BACKOFFS } from './backoffs.js';
import { INITIAL_POSITION, type Position } from './entry.js';
import { msUntil, type Sql } from './journal.js';
import type { Plan, RunSettings } from './plan.js';
import { waitingCallExists } from './waiting.js';

export interface StopReason {
  status: 'failed' | 'cancelled';
  error: string;
}

/** Everything that a worker needs in order to choose a run's next step. */
export interface RunState {
  id: string;
  job: string;
  status: 'running' | FinalStatus;
  dryRun: boolean;
  retries: number;
  plan: Plan | null;
  settings: RunSettings | null;
  stop: StopReason | null;
  /** Whether the run has exceeded its duration limit. */
  durationExceeded: boolean;
  costUsd: number | null;
  /** The batch's dollar limit, once the batch has reached it. */
  reachedBatchLimitUsd: number | null;
  /** Whether the run's clock is stopped because the run was last seen waiting for a person. */
  markedWaiting: boolean;
  hasNotice: boolean;
  submitted: boolean;
  /** The last entry's number, position and age. */
  n: number;
  position: Position;
  ageMs: number;
  /** The time left until the deadline of the last entry's pause. */
  msLeft: number | null;
  /** The last entry's calls that a worker can start, as `[seq, tool]`. */
  openCalls: [number, string][];
  waitingCalls: number;
  unannouncedCalls: number;
  resultBytes: number;
  /** The time left in the API back-off that all workers share: for replies to paused cells, and for other requests. */
  backoffMs: { cellReplies: number | null; otherRequests: number | null };
  toolBackoffs: ToolBackoffs;
}

export type StartedRun = RunState & { plan: Plan; settings: RunSettings };

/** The workflow gets at most this many calls at once, which bounds its memory. */
const MAX_OPEN_CALLS = 10_000;

/** SQL that tests whether run `r` has exceeded its duration limit. */
export const IS_DURATION_EXCEEDED = '(r.waiting_since is null and coalesce(r.overtime_at < now(), false))';

export async function readRunState(sql: Sql, id: string): Promise<RunState | undefined> {
  const [row] = await sql.query<Omit<RunState, 'position'> & { position: Position | null }>(
    `select r.id, r.job, r.status, r.dry_run as "dryRun", r.retries, r.plan, r.settings, r.stop,
       ${IS_DURATION_EXCEEDED} as "durationExceeded", r.cost_usd as "costUsd", r.waiting_since is not null as "markedWaiting",
       r.notice is not null as "hasNotice",
       (select max_cost_usd from durable_ptc._batches where id = r.batch_id and cost_usd >= max_cost_usd)
         as "reachedBatchLimitUsd",
       exists (select from durable_ptc._calls
               where run_id = r.id and tool = 'submit_result' and state = 'succeeded' and lost is null) as submitted,
       coalesce(e.n, 0) as n, e.position, coalesce(-${msUntil('e.created_at')}, 0) as "ageMs",
       ${msUntil('e.deadline')} as "msLeft", c.*, ${TOOL_BACKOFFS} as "toolBackoffs",
       json_build_object('cellReplies', ${msUntil('b.replies_at')}, 'otherRequests', ${msUntil('b.others_at')})
         as "backoffMs"
     from durable_ptc._runs r
     left join lateral (
       select n, position, deadline, created_at, first_seq, last_seq
       from durable_ptc._entries where run_id = r.id order by n desc limit 1) e on true
     left join durable_ptc._backoffs b on b.model = r.model
     cross join lateral (
       select to_json(coalesce((array_agg(json_build_array(seq, tool) order by seq)
                                filter (where state = 'open' and not waiting))[:${MAX_OPEN_CALLS}], '{}')) as "openCalls",
         count(*) filter (where waiting) as "waitingCalls",
         count(*) filter (where waiting and not announced) as "unannouncedCalls",
         coalesce(sum(bytes), 0) as "resultBytes"
       from (
         select seq, tool, state, bytes, announced,
           waits is not null and ${waitingCallExists('r.id', 'w.seq = c.seq')} as waiting
         -- This fence keeps the subquery whole, so that the test above runs once per call and not once per aggregate.
         from durable_ptc._calls c where run_id = r.id and seq between e.first_seq and e.last_seq offset 0) c) c
     where r.id = $1`,
    [id],
  );
  return row && { ...row, position: row.position ?? INITIAL_POSITION };
}
