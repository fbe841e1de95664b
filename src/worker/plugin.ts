import { Worker, type WorkerOptions, type WorkerPlugin } from '@temporalio/worker';
import { UsageError } from '../base/errors.js';
import { type Config, taskQueueOf, taskQueuesOf } from '../definitions/config.js';
import { joinWorkflows } from './bundle.js';
import { equip } from './equipment.js';
import { TUNING } from './tuning.js';

/** Adds our workflows and activities to workers of the user's own. What it opens is closed when the last one stops. */
export class Adoption implements Omit<WorkerPlugin, 'name'> {
  readonly #closers: (() => Promise<void>)[] = [];
  #workers = 0;

  constructor(
    private readonly config: Config,
    private readonly databaseUrl: string,
  ) {}

  async configureWorker(options: WorkerOptions): Promise<WorkerOptions> {
    const queues = taskQueuesOf(this.config);
    if (!queues.includes(options.taskQueue)) {
      throw new UsageError(
        `The worker polls "${options.taskQueue}", but the config's runs go to "${queues[0]}". Give both the same taskQueue.`,
      );
    }
    const workflows = await this.#workflowsFor(options);
    const equipment = await equip(this.config, this.databaseUrl);
    this.#closers.push(equipment.close);
    this.#workers++;
    const { maxHeartbeatThrottleInterval } = TUNING;
    const activities = { ...options.activities, ...equipment.activities };
    return { maxHeartbeatThrottleInterval, ...options, ...workflows, activities };
  }

  async runWorker(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    try {
      // Activities find their context, and failures their kind, only within one copy of the SDK.
      if (!(worker instanceof Worker)) {
        throw new UsageError(
          "Two copies of Temporal's SDK are installed. Upgrade your @temporalio packages to ours, and run `npm dedupe`.",
        );
      }
      await next(worker);
    } finally {
      if (--this.#workers === 0) await Promise.all(this.#closers.splice(0).map((close) => close()));
    }
  }

  /** A path, and no bundle, so that the worker's own interceptors, converters and bundler options apply. */
  async #workflowsFor(options: WorkerOptions): Promise<Pick<WorkerOptions, 'workflowsPath'>> {
    if (options.workflowBundle || options.taskQueue !== taskQueueOf(this.config)) return {};
    const joined = await joinWorkflows([this.config.workflowsPath, options.workflowsPath]);
    this.#closers.push(joined.remove);
    return { workflowsPath: joined.path };
  }
}
