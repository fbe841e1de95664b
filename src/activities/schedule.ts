import { taskQueueOf } from '../definitions/config.js';
import type { Workshop } from '../engine/context.js';
import { supplyItems } from '../engine/schedule-input.js';
import { reserveFiring } from '../journal/firings.js';
import type { ScheduleActivities } from '../workflows/protocol.js';
import { persistently } from './persistently.js';
import { supervised } from './supervised.js';

export function scheduleActivities(shop: Workshop): ScheduleActivities {
  const { config, journal } = shop;
  return {
    ptcFire(id, job, asOfMs) {
      // A job that has left the config gets a run too, which fails and says so.
      const kind = config.jobs.find(({ name }) => name === job)?.schedule?.items ? 'batch' : 'run';
      const firing = { id, job, asOf: new Date(asOfMs), dryRun: false, taskQueue: taskQueueOf(config) };
      return persistently(reserveFiring(journal, firing, kind));
    },
    ptcItems: (id) => supervised(journal, id, undefined, (signal) => supplyItems(shop, id, signal)),
  };
}
