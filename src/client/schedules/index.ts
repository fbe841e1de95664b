import type { ClientContext } from '../context.js';
import type { Period } from './firings.js';
import type { ListedSchedule, Synced } from './sync.js';

/** The schedules of a config's jobs. The cron and time zone libraries are only loaded on first use. */
export class Schedules<Name extends string = string> {
  readonly #context: ClientContext;

  constructor(context: ClientContext) {
    this.#context = context;
  }

  /** Makes the Temporal Schedules of the config's task queue match the config. Other Schedules are left alone. */
  async sync(): Promise<Synced> {
    return (await import('./sync.js')).syncSchedules(this.#context);
  }

  async list(): Promise<ListedSchedule[]> {
    return (await import('./sync.js')).listSchedules(this.#context);
  }

  /** Fires the schedule now. Returns the id of the run or the batch. */
  async trigger(job: Name, options: { dryRun?: boolean } = {}): Promise<string> {
    return (await import('./firings.js')).trigger(this.#context, job, options);
  }

  /** Starts the firings of a past period that are not in the journal. Returns the ids of all the period's firings. */
  async backfill(job: Name, period: Period): Promise<string[]> {
    return (await import('./firings.js')).backfill(this.#context, job, period);
  }
}
