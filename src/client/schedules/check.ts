import { UsageError, withPrefix } from '../../base/errors.js';
import type { Config } from '../../definitions/config.js';
import type { Job } from '../../definitions/job.js';
import { firingId, requireSchedule } from '../../definitions/schedule.js';
import { checkBatchLimits } from '../../engine/batch-request.js';
import { prepareRunRequest } from '../../engine/run-request.js';
import { type Cron, parseCron } from './cron.js';
import { checkDaylightSaving } from './daylight-saving.js';

/** Validates a schedule before its first firing. An `input` or `items` function is not called, so is not checked. */
export async function checkSchedule(config: Config, job: Job): Promise<Cron> {
  const schedule = requireSchedule(config, job.name);
  const { input, items, concurrency, maxCostUsd, pinned } = schedule;
  try {
    if (items && input !== undefined) throw new UsageError('It has both `input` and `items`. Keep one.');
    if (!items && (concurrency ?? maxCostUsd) !== undefined) {
      throw new UsageError('`concurrency` and `maxCostUsd` only apply to a schedule that has `items`.');
    }
    await checkBatchLimits(config, job.name, schedule);
    const { validateInput } = await prepareRunRequest(config, job.name, {
      id: firingId(config, job.name, new Date()),
      pinned,
    });
    if (!items && typeof input !== 'function') validateInput(input);

    const cron = parseCron(schedule.cron, schedule.timezone);
    checkDaylightSaving(cron);
    return cron;
  } catch (error) {
    throw withPrefix(`The schedule of job "${job.name}"`, error);
  }
}
