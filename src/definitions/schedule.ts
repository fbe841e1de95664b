import { UsageError } from '../base/errors.js';
import { type Config, DEFAULT_TASK_QUEUE, findJob, taskQueueOf } from './config.js';
import type { Schedule } from './job.js';

export function requireSchedule(config: Config, name: string): Schedule {
  const { schedule } = findJob(config, name);
  if (schedule) return schedule;
  throw new UsageError(`Job "${name}" has no schedule. Give it one: schedule: { cron: '0 4 * * *' }.`);
}

/** Workflow ids are unique per namespace, so the task queue separates two configs' jobs that have the same name. */
export function firingIdPrefix(config: Config, job: string): string {
  return taskQueueOf(config) === DEFAULT_TASK_QUEUE ? job : `${taskQueueOf(config)}.${job}`;
}

/** Returns the id that Temporal assigns to the firing at `asOf`. Backfills use it too, so no firing is repeated. */
export function firingId(config: Config, job: string, asOf: Date): string {
  return `${firingIdPrefix(config, job)}-${asOf.toISOString().replace('.000', '')}`;
}
