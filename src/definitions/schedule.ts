import { UsageError } from '../base/errors.js';
import { type Config, findJob, taskQueueOf } from './config.js';
import type { Schedule } from './job.js';

export function scheduleOf(config: Config, name: string): Schedule {
  const { schedule } = findJob(config, name);
  if (schedule) return schedule;
  throw new UsageError(`Job "${name}" has no schedule. Give it one: schedule: { cron: '0 4 * * *' }.`);
}

/** Workflow ids are shared by a whole namespace, so two configs with a job of one name differ by their queues. */
export function firingPrefix(config: Config, job: string): string {
  return taskQueueOf(config) === taskQueueOf({ jobs: [] }) ? job : `${taskQueueOf(config)}.${job}`;
}

/** The id that Temporal gives to the firing of that time. With it, a backfill does no firing twice. */
export function firingId(config: Config, job: string, asOf: Date): string {
  return `${firingPrefix(config, job)}-${asOf.toISOString().replace('.000', '')}`;
}
