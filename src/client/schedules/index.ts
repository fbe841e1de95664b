import type { ClientContext } from '../context.js';
import type { Period } from './firings.js';
import type { ListedSchedule, Synced } from './sync.js';

/** The schedules of a config's jobs. Their libraries load at first use. */
export class Schedules<Name extends string = string> {
  readonly #desk: ClientContext;

  constructor(desk: ClientContext) {
    this.#desk = desk;
  }

  /** Makes the Temporal Schedules of the config's task queue match the config, and touches no others. */
  async sync(): Promise<Synced> {
    return (await import('./sync.js')).syncSchedules(this.#desk);
  }

  async list(): Promise<ListedSchedule[]> {
    return (await import('./sync.js')).listSchedules(this.#desk);
  }

  /** Fires now. Gives the id of the run or the batch. */
  async trigger(job: Name, options: { dryRun?: boolean } = {}): Promise<string> {
    return (await import('./firings.js')).trigger(this.#desk, job, options);
  }

  /** Starts the firings of a past period that the journal lacks. Gives the ids of all the period's firings. */
  async backfill(job: Name, period: Period): Promise<string[]> {
    return (await import('./firings.js')).backfill(this.#desk, job, period);
  }
}
