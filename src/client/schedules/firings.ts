// Firings by hand. Temporal's own backfill answers before it has started anything and does not say what it started,
// so these go to the journal directly, under the ids that Temporal would give them.

import { DateTime } from 'luxon';
import { UsageError } from '../../base/errors.js';
import { findJob, taskQueueOf } from '../../definitions/config.js';
import { firingId, scheduleOf } from '../../definitions/schedule.js';
import { reserveFiring } from '../../journal/firings.js';
import { readPurgedAt } from '../../journal/purge.js';
import type { ClientContext } from '../context.js';
import { reconcileBatch, reconcileRun, requireTemporal } from '../workflow.js';
import { checkSchedule } from './check.js';
import { timesOf } from './cron.js';

const MOST_FIRINGS = 1000;

/** Both ends are included. Text is an ISO date or time, in the schedule's time zone unless it has an offset. */
export interface Period {
  from: Date | string;
  to: Date | string;
}

export async function trigger(desk: ClientContext, job: string, { dryRun = false } = {}): Promise<string> {
  await checkSchedule(desk.config, findJob(desk.config, job));
  // A whole second may be the time of a real firing, whose id this must not take.
  const now = Date.now();
  return fire(desk, job, new Date(now % 1000 === 0 ? now + 1 : now), dryRun);
}

export async function backfill(desk: ClientContext, job: string, period: Period): Promise<string[]> {
  const cron = await checkSchedule(desk.config, findJob(desk.config, job));
  const from = instantOf(period.from, '--from', cron.timezone);
  const to = instantOf(period.to, '--to', cron.timezone);
  const times: Date[] = [];
  for (const time of timesOf(cron, from, to)) {
    // A firing that was done ahead of its time would stand in for the real one.
    if (time > new Date()) break;
    if (times.push(time) > MOST_FIRINGS) {
      throw new UsageError(`That period has over ${MOST_FIRINGS} firings. Backfill it in parts.`);
    }
  }
  if (times.length === 0) {
    throw new UsageError(`"${cron.text}" has no past firing from ${from.toISOString()} to ${to.toISOString()}.`);
  }
  const ids: string[] = [];
  for (const time of times) {
    const id = firingId(desk.config, job, time);
    if (await readPurgedAt(desk.journal, id)) desk.notify(`"${id}" has been purged, and is not done again.`);
    else ids.push(await fire(desk, job, time, false));
  }
  return ids;
}

async function fire(desk: ClientContext, job: string, asOf: Date, dryRun: boolean): Promise<string> {
  const { config, journal } = desk;
  const id = firingId(config, job, asOf);
  await requireTemporal(desk);
  const firing = { id, job, asOf, dryRun, taskQueue: taskQueueOf(config) };
  const kind = await reserveFiring(journal, firing, scheduleOf(config, job).items ? 'batch' : 'run');
  await (kind === 'batch' ? reconcileBatch : reconcileRun)(desk, id);
  return id;
}

function instantOf(given: Date | string, flag: '--from' | '--to', zone: string): Date {
  if (given instanceof Date && !Number.isNaN(given.getTime())) return given;
  const text = String(given);
  const time = DateTime.fromISO(text.replace(' ', 'T'), { zone });
  if (!/^\d{4}-\d\d-\d\d/.test(text) || !time.isValid) {
    throw new UsageError(`${flag} is "${text}". Give a date such as 2026-01-31, or a time such as 2026-01-31T04:00.`);
  }
  return (flag === '--to' && text.length === 10 ? time.endOf('day') : time).toJSDate();
}
