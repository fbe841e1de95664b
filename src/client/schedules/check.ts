import { UsageError } from '../../base/errors.js';
import type { Config } from '../../definitions/config.js';
import type { Job } from '../../definitions/job.js';
import { firingId, scheduleOf } from '../../definitions/schedule.js';
import { checkBatchLimits } from '../../engine/batch-request.js';
import { prepareRunRequest } from '../../engine/run-request.js';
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
    await checkBatchLimits(config, job.name, schedule);
    const { checked } = await prepareRunRequest(config, job.name, {
      id: firingId(config, job.name, new Date()),
      pinned,
    });
    if (!items && typeof input !== 'function') checked(input);

    const cron = parseCron(schedule.cron, schedule.timezone);
    checkDaylightSaving(cron);
    return cron;
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`The schedule of job "${job.name}": ${error.message}`) : error;
  }
}
