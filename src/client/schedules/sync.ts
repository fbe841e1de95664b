import { isDeepStrictEqual } from 'node:util';
import { type ScheduleClient, type ScheduleDescription, ScheduleNotFoundError } from '@temporalio/client';
import { UsageError } from '../../base/errors.js';
import { type Config, taskQueueOf } from '../../definitions/config.js';
import { firingIdPrefix } from '../../definitions/schedule.js';
import { FIRING_WORKFLOW } from '../../workflows/protocol.js';
import type { ClientContext } from '../context.js';
import { checkSchedule } from './check.js';
import { type Cron, readCronFromSpec, toScheduleSpec } from './cron.js';

const POLICIES = {
  // By default Temporal skips a firing while an earlier one is running, and a run can wait for a person for days.
  overlap: 'ALLOW_ALL',
  catchupWindow: 365 * 24 * 3_600_000,
  pauseOnFailure: false,
} as const;

/** Job names, grouped by what the sync did to their schedules. */
export type Synced = Record<'created' | 'updated' | 'unchanged' | 'removed', string[]>;

/** A schedule as it is stored in Temporal. */
export interface ListedSchedule {
  /** The id of the Temporal Schedule. */
  id: string;
  job: string;
  cron: string;
  timezone: string;
  paused: boolean;
  /** The times of the next firings, in ISO 8601. */
  next: string[];
  /** The ids of the latest firings, oldest first. */
  recent: string[];
  /** The number of firings that Temporal dropped after a very long outage. A backfill runs them. */
  missed: number;
}

/** Makes the Schedules of the config's task queue match the config. If any schedule is invalid, nothing changes. */
export async function syncSchedules(context: ClientContext): Promise<Synced> {
  const { config } = context;
  const crons = new Map<string, Cron>();
  for (const job of config.jobs) if (job.schedule) crons.set(job.name, await checkSchedule(config, job));

  return context.temporal(async ({ schedule }) => {
    const synced: Synced = { created: [], updated: [], unchanged: [], removed: [] };
    const existing = await findOwnSchedules(schedule, config);
    for (const [job, cron] of crons) {
      synced[await upsertSchedule(schedule, config, job, cron, existing.get(job))].push(job);
    }
    for (const [job, { scheduleId }] of existing) {
      if (crons.has(job)) continue;
      await schedule.getHandle(scheduleId).delete();
      synced.removed.push(job);
    }
    return synced;
  });
}

export async function listSchedules(context: ClientContext): Promise<ListedSchedule[]> {
  const existing = await context.temporal(({ schedule }) => findOwnSchedules(schedule, context.config));
  return [...existing].map(([job, { scheduleId, spec, state, info, raw }]) => ({
    id: scheduleId,
    job,
    ...readCronFromSpec(spec),
    paused: state.paused,
    next: info.nextActionTimes.map((time) => time.toISOString()),
    recent: info.recentActions.map(({ action }) => action.workflow.workflowId),
    missed: info.numActionsMissedCatchupWindow + Number(raw.info?.bufferDropped ?? 0),
  }));
}

async function upsertSchedule(
  client: ScheduleClient,
  config: Config,
  job: string,
  cron: Cron,
  existing: ScheduleDescription | undefined,
): Promise<keyof Synced> {
  const scheduleId = scheduleIdOf(config, job);
  const taskQueue = taskQueueOf(config);
  const workflowId = firingIdPrefix(config, job);
  const wanted = {
    spec: toScheduleSpec(cron),
    action: { type: 'startWorkflow' as const, workflowType: FIRING_WORKFLOW, workflowId, taskQueue, args: [job] },
    policies: POLICIES,
  };
  if (!existing) {
    await client.create({ ...wanted, scheduleId, memo: { durablePtc: { taskQueue, job } } }).catch((error) => {
      if (error.name !== 'ScheduleAlreadyRunning') throw error;
      throw new UsageError(
        `A Temporal Schedule "${scheduleId}" was created outside this sync. Sync again, or delete it.`,
      );
    });
    return 'created';
  }
  const { intervals = [], skip = [] } = existing.spec;
  if (contains(existing, wanted) && intervals.length + skip.length === 0) return 'unchanged';
  // The state is kept, because somebody may have paused the Schedule on purpose and a deploy must not undo that.
  await client.getHandle(scheduleId).update(({ state }) => ({ ...wanted, state }));
  return 'updated';
}

/** Returns whether `actual[section][name]` equals `wanted[section][name]` for every value in `wanted`. */
function contains(actual: object, wanted: Record<string, object>): boolean {
  return Object.entries(wanted).every(([section, values]) =>
    Object.entries(values).every(([name, value]) => isDeepStrictEqual(Object(actual)[section][name], value)),
  );
}

/** Returns the config's Schedules by job. Temporal's list can lag, so the config's jobs are also looked up by id. */
async function findOwnSchedules(client: ScheduleClient, config: Config): Promise<Map<string, ScheduleDescription>> {
  const jobs = new Set(config.jobs.map(({ name }) => name));
  for await (const listed of client.list()) {
    const job = readJobFromMemo(listed, config);
    if (job !== undefined) jobs.add(job);
  }
  const own = new Map<string, ScheduleDescription>();
  for (const job of jobs) {
    const found = await client.getHandle(scheduleIdOf(config, job)).describe().catch(ignoreScheduleNotFound);
    if (found && readJobFromMemo(found, config) === job) own.set(job, found);
  }
  return own;
}

function readJobFromMemo({ memo }: { memo?: Record<string, unknown> }, config: Config): string | undefined {
  const { taskQueue, job } = Object(memo?.durablePtc);
  return taskQueue === taskQueueOf(config) ? job : undefined;
}

function scheduleIdOf(config: Config, job: string): string {
  return `durable-ptc/${taskQueueOf(config)}/${job}`;
}

function ignoreScheduleNotFound(error: unknown): undefined {
  if (error instanceof ScheduleNotFoundError) return undefined;
  throw error;
}
