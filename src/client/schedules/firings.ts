// Manual firings. Temporal's own backfill returns before it has started anything and does not report what it started,
// so manual firings are inserted into the journal directly, under the ids that Temporal would use.

import { DateTime } from 'luxon';
import { UsageError } from '../../base/errors.js';
import { findJob, taskQueueOf } from '../../definitions/config.js';
import { firingId, requireSchedule } from '../../definitions/schedule.js';
import { reserveFiring } from '../../journal/firings.js';
import { readPurgedAt } from '../../journal/purge.js';
import type { ClientContext } from '../context.js';
import { reconcileBatch, reconcileRun, requireTemporal } from '../workflow.js';
import { checkSchedule } from './check.js';
import { firingTimes } from './cron.js';

const MAX_BACKFILL_FIRINGS = 1000;

/** Both ends are included. Text is an ISO date or time, in the schedule's time zone unless it has an offset. */
export interface Period {
  from: Date | string;
  to: Date | string;
}

export async function trigger(context: ClientContext, job: string, { dryRun = false } = {}): Promise<string> {
  await checkSchedule(context.config, findJob(context.config, job));
  // A scheduled firing may be due on any whole second, and a manual firing must not take its id.
  const now = Date.now();
  return fire(context, job, new Date(now % 1000 === 0 ? now + 1 : now), dryRun);
}

export async function backfill(context: ClientContext, job: string, period: Period): Promise<string[]> {
  const cron = await checkSchedule(context.config, findJob(context.config, job));
  const from = parsePeriodBound(period.from, '--from', cron.timezone);
  const to = parsePeriodBound(period.to, '--to', cron.timezone);
  const times: Date[] = [];
  for (const time of firingTimes(cron, from, to)) {
    // Starting a future firing now would use up its id, so it would not run at its scheduled time.
    if (time > new Date()) break;
    if (times.push(time) > MAX_BACKFILL_FIRINGS) {
      throw new UsageError(`That period has over ${MAX_BACKFILL_FIRINGS} firings. Backfill it in parts.`);
    }
  }
  if (times.length === 0) {
    throw new UsageError(`"${cron.text}" has no past firing from ${from.toISOString()} to ${to.toISOString()}.`);
  }
  const ids: string[] = [];
  for (const time of times) {
    const id = firingId(context.config, job, time);
    if (await readPurgedAt(context.journal, id)) context.notify(`"${id}" has been purged, so it is not run again.`);
    else ids.push(await fire(context, job, time, false));
  }
  return ids;
}

async function fire(context: ClientContext, job: string, asOf: Date, dryRun: boolean): Promise<string> {
  const { config, journal } = context;
  const id = firingId(config, job, asOf);
  await requireTemporal(context);
  const firing = { id, job, asOf, dryRun, taskQueue: taskQueueOf(config) };
  const kind = await reserveFiring(journal, firing, requireSchedule(config, job).items ? 'batch' : 'run');
  await (kind === 'batch' ? reconcileBatch : reconcileRun)(context, id);
  return id;
}

function parsePeriodBound(value: Date | string, flag: '--from' | '--to', zone: string): Date {
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value;
  const text = String(value);
  const time = DateTime.fromISO(text.replace(' ', 'T'), { zone });
  if (!/^\d{4}-\d\d-\d\d/.test(text) || !time.isValid) {
    throw new UsageError(`${flag} is "${text}". Give a date such as 2026-01-31, or a time such as 2026-01-31T04:00.`);
  }
  return (flag === '--to' && text.length === 10 ? time.endOf('day') : time).toJSDate();
}
