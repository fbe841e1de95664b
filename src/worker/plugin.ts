import { Worker, type WorkerOptions } from '@temporalio/worker';
import { UsageError } from '../base/errors.js';
import { type Config, listTaskQueues, taskQueueOf } from '../definitions/config.js';
import { openActivities } from './activities.js';
import { createWorkflowsEntry } from './bundle.js';
import { WORKER_TUNING } from './tuning.js';

/** Adds our workflows and activities to the user's workers. The last worker to stop releases connections and files. */
export class PluginHooks {
  readonly #cleanups: (() => Promise<void>)[] = [];
  #workerCount = 0;

  constructor(
    private readonly config: Config,
    private readonly databaseUrl: string,
  ) {}

  async configureWorker(options: WorkerOptions): Promise<WorkerOptions> {
    const queues = listTaskQueues(this.config);
    if (!queues.includes(options.taskQueue)) {
      throw new UsageError(
        `The worker polls "${options.taskQueue}", but the config's runs go to "${queues[0]}". Give both the same taskQueue.`,
      );
    }
    const workflows = await this.#getWorkflowOptions(options);
    const { activities, close } = await openActivities(this.config, this.databaseUrl);
    this.#cleanups.push(close);
    this.#workerCount++;
    const defaults = { maxHeartbeatThrottleInterval: WORKER_TUNING.maxHeartbeatThrottleInterval };
    return { ...defaults, ...options, ...workflows, activities: { ...options.activities, ...activities } };
  }

  async runWorker(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    try {
      // An activity's context and the failure classes only work within a single copy of Temporal's SDK.
      if (!(worker instanceof Worker)) {
        throw new UsageError(
          "Two copies of Temporal's SDK are installed. Use durable-ptc's @temporalio version, and run `npm dedupe`.",
        );
      }
      await next(worker);
    } finally {
      if (--this.#workerCount === 0) await Promise.all(this.#cleanups.splice(0).map((cleanup) => cleanup()));
    }
  }

  /** Returns a path and not a bundle, so that the worker's own interceptors, converters and bundler options apply. */
  async #getWorkflowOptions(options: WorkerOptions): Promise<Pick<WorkerOptions, 'workflowsPath'>> {
    if (options.workflowBundle || options.taskQueue !== taskQueueOf(this.config)) return {};
    const entry = await createWorkflowsEntry([this.config.workflowsPath, options.workflowsPath]);
    this.#cleanups.push(entry.remove);
    return { workflowsPath: entry.path };
  }
}
