import { checkLimits } from '../../definitions/batch.js';
import type { Config } from '../../definitions/config.js';
import { UsageError } from '../../definitions/errors.js';
import type { Job } from '../../definitions/job.js';
import { orderForm } from '../../definitions/order.js';
import { firingId, scheduleOf } from '../../definitions/schedule.js';
import { type Cron, parseCron } from './cron.js';
import { checkDaylightSaving } from './daylight-saving.js';

/** Checks by day all that could go wrong at night, short of calling the schedule's function. Gives its times. */
export async function checkSchedule(config: Config, job: Job): Promise<Cron> {
  const schedule = scheduleOf(config, job.name);
  const { input, items, concurrency, maxCostUsd, pinned } = schedule;
  try {
    if (items && input !== undefined) throw new UsageError('It has both `input` and `items`. Keep one.');
    if (!items && (concurrency ?? maxCostUsd) !== undefined) {
      throw new UsageError('`concurrency` and `maxCostUsd` are for a batch, and it has no `items`.');
    }
    await checkLimits(config, job.name, schedule);
    const { checked } = await orderForm(config, job.name, { id: firingId(config, job.name, new Date()), pinned });
    if (!items && typeof input !== 'function') checked(input);

    const cron = parseCron(schedule.cron, schedule.timezone);
    checkDaylightSaving(cron);
    return cron;
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`The schedule of job "${job.name}": ${error.message}`) : error;
  }
}
