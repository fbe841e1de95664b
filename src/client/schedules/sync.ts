import { isDeepStrictEqual } from 'node:util';
import { type ScheduleClient, type ScheduleDescription, ScheduleNotFoundError } from '@temporalio/client';
import { UsageError } from '../../base/errors.js';
import { type Config, taskQueueOf } from '../../definitions/config.js';
import { firingPrefix } from '../../definitions/schedule.js';
import { FIRING_WORKFLOW } from '../../workflows/protocol.js';
import type { ClientContext } from '../context.js';
import { checkSchedule } from './check.js';
import { type Cron, sourceOf, specOf } from './cron.js';

const POLICIES = {
  // Temporal's default skips a firing while an earlier one is open, as it may be for days if it waits for a person.
  overlap: 'ALLOW_ALL',
  catchupWindow: 365 * 24 * 3_600_000,
  pauseOnFailure: false,
} as const;

/** The names of jobs, by what happened to their schedules. */
export type Synced = Record<'created' | 'updated' | 'unchanged' | 'removed', string[]>;

/** A schedule as Temporal has it. */
export interface ListedSchedule {
  /** The id of the Temporal Schedule. */
  id: string;
  job: string;
  cron: string;
  timezone: string;
  paused: boolean;
  /** ISO times. */
  next: string[];
  /** The ids of the latest firings, oldest first. */
  recent: string[];
  /** Firings that Temporal gave up after a very long outage. A backfill makes them good. */
  missed: number;
}

/** Makes the Schedules of the config's task queue match it. If one is not valid, nothing changes. */
export async function syncSchedules(desk: ClientContext): Promise<Synced> {
  const { config } = desk;
  const crons = new Map<string, Cron>();
  for (const job of config.jobs) if (job.schedule) crons.set(job.name, await checkSchedule(config, job));

  return desk.temporal(async ({ schedule }) => {
    const synced: Synced = { created: [], updated: [], unchanged: [], removed: [] };
    const existing = await ownSchedules(schedule, config);
    for (const [job, cron] of crons) synced[await put(schedule, config, job, cron, existing.get(job))].push(job);
    for (const [job, { scheduleId }] of existing) {
      if (crons.has(job)) continue;
      await schedule.getHandle(scheduleId).delete();
      synced.removed.push(job);
    }
    return synced;
  });
}

export async function listSchedules(desk: ClientContext): Promise<ListedSchedule[]> {
  const existing = await desk.temporal(({ schedule }) => ownSchedules(schedule, desk.config));
  return [...existing].map(([job, { scheduleId, spec, state, info, raw }]) => ({
    id: scheduleId,
    job,
    ...sourceOf(spec),
    paused: state.paused,
    next: info.nextActionTimes.map((time) => time.toISOString()),
    recent: info.recentActions.map(({ action }) => action.workflow.workflowId),
    missed: info.numActionsMissedCatchupWindow + Number(raw.info?.bufferDropped ?? 0),
  }));
}

async function put(
  client: ScheduleClient,
  config: Config,
  job: string,
  cron: Cron,
  found: ScheduleDescription | undefined,
): Promise<keyof Synced> {
  const scheduleId = idOf(config, job);
  const taskQueue = taskQueueOf(config);
  const workflowId = firingPrefix(config, job);
  const wanted = {
    spec: specOf(cron),
    action: { type: 'startWorkflow' as const, workflowType: FIRING_WORKFLOW, workflowId, taskQueue, args: [job] },
    policies: POLICIES,
  };
  if (!found) {
    await client.create({ ...wanted, scheduleId, memo: { durablePtc: { taskQueue, job } } }).catch((error) => {
      if (error.name !== 'ScheduleAlreadyRunning') throw error;
      throw new UsageError(
        `Temporal has a Schedule "${scheduleId}" that this sync did not make. Sync again, or delete it.`,
      );
    });
    return 'created';
  }
  const { intervals = [], skip = [] } = found.spec;
  if (contains(found, wanted) && intervals.length + skip.length === 0) return 'unchanged';
  // Somebody may have paused it on purpose, and a deploy must not undo that.
  await client.getHandle(scheduleId).update(({ state }) => ({ ...wanted, state }));
  return 'updated';
}

/** Whether each section of `found` has the values that `wanted` gives it. */
function contains(found: object, wanted: Record<string, object>): boolean {
  return Object.entries(wanted).every(([section, values]) =>
    Object.entries(values).every(([name, value]) => isDeepStrictEqual(Object(found)[section][name], value)),
  );
}

/** By job. Temporal's list lags behind by a moment, so the config's jobs are also asked for by name. */
async function ownSchedules(client: ScheduleClient, config: Config): Promise<Map<string, ScheduleDescription>> {
  const jobs = new Set(config.jobs.map(({ name }) => name));
  for await (const listed of client.list()) {
    const job = jobOf(listed, config);
    if (job !== undefined) jobs.add(job);
  }
  const own = new Map<string, ScheduleDescription>();
  for (const job of jobs) {
    const found = await client.getHandle(idOf(config, job)).describe().catch(ifAbsent);
    if (found && jobOf(found, config) === job) own.set(job, found);
  }
  return own;
}

function jobOf({ memo }: { memo?: Record<string, unknown> }, config: Config): string | undefined {
  const { taskQueue, job } = Object(memo?.durablePtc);
  return taskQueue === taskQueueOf(config) ? job : undefined;
}

function idOf(config: Config, job: string): string {
  return `durable-ptc/${taskQueueOf(config)}/${job}`;
}

function ifAbsent(error: unknown): undefined {
  if (error instanceof ScheduleNotFoundError) return undefined;
  throw error;
}
