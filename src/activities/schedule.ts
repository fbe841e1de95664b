import { taskQueueOf } from '../definitions/config.js';
import { resolveScheduleItems } from '../engine/schedule-input.js';
import { reserveFiring } from '../journal/firings.js';
import type { ScheduleActivities } from '../workflows/protocol.js';
import { retryUnlessUsageError } from './errors.js';
import { runActivity, type SharedContext } from './run-activity.js';

export function scheduleActivities(shared: SharedContext): ScheduleActivities {
  const { config, journal } = shared;
  return {
    ptcFire(id, job, asOfMs) {
      // If the job was removed from the config, a run is still created, so that its error reports the missing job.
      const kind = config.jobs.find(({ name }) => name === job)?.schedule?.items ? 'batch' : 'run';
      const firing = { id, job, asOf: new Date(asOfMs), dryRun: false, taskQueue: taskQueueOf(config) };
      return retryUnlessUsageError(reserveFiring(journal, firing, kind));
    },
    ptcItems: (id) => runActivity(shared, id, undefined, (context) => resolveScheduleItems(context, id)),
  };
}
