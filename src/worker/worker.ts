import { NativeConnection, Worker as TemporalWorker } from '@temporalio/worker';
import { UsageError } from '../base/errors.js';
import { type Config, listTaskQueues, taskQueueOf } from '../definitions/config.js';
import { type Endpoints, temporalUnreachableError } from '../definitions/endpoints.js';
import { Journal } from '../journal/journal.js';
import { openActivities } from './activities.js';
import { type ListenAddress, parseAddress } from './address.js';
import { loadWorkflowCode } from './bundle.js';
import { startFleetGauges } from './gauges.js';
import { serveHealth } from './health.js';
import { createLogger, type LogOptions } from './logs.js';
import { installRuntime } from './runtime.js';
import { WORKER_TUNING } from './tuning.js';

export interface WorkerOptions extends LogOptions {
  /** The task queues to poll. The default is the config's queue and the queues of its tools. */
  taskQueues?: string[];
  /** Where to serve Prometheus metrics. Metrics belong to the whole process, so only its first worker can set this. */
  metrics?: ListenAddress;
  /** Where to serve `/livez` and `/readyz`. */
  health?: ListenAddress;
}

export interface Worker {
  /** Runs until `stop`, SIGTERM or SIGINT, and resolves once in-flight work has finished. */
  run(): Promise<void>;
  stop(): Promise<void>;
}

export async function openWorker(
  config: Config,
  endpoints: Endpoints,
  options: WorkerOptions = {},
  onClosed?: () => Promise<void>,
): Promise<Worker> {
  const cleanups: (() => unknown)[] = [];
  const close = async () => {
    // Temporal refuses to close a connection that a worker still holds. The other cleanups must run regardless.
    await Promise.allSettled(cleanups.map(async (cleanup) => cleanup()));
    await onClosed?.();
  };
  const workers = await createWorkers(config, endpoints, options, cleanups).catch(async (error) => {
    await close().catch(() => {});
    throw error;
  });

  const shutDown = () => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  let running: Promise<void> | undefined;
  const run = () => {
    running ??= (async () => {
      const results = await Promise.allSettled(workers.map((worker) => worker.run().finally(shutDown)));
      await close();
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    })();
    return running;
  };
  return {
    run,
    stop() {
      // Temporal releases a worker's resources only when `run` returns, so a worker that never ran is started first.
      const ended = run();
      shutDown();
      return ended;
    },
  };
}

/** Creates one Temporal worker for each task queue. Every resource that it opens adds a function to `cleanups`. */
async function createWorkers(
  config: Config,
  endpoints: Endpoints,
  options: WorkerOptions,
  cleanups: (() => unknown)[],
): Promise<TemporalWorker[]> {
  const taskQueues = selectTaskQueues(config, options);
  const health = options.health === undefined ? undefined : parseAddress(options.health, 'health');
  const metrics = options.metrics === undefined ? undefined : parseAddress(options.metrics, 'metrics');
  installRuntime(createLogger(options), metrics);
  const code = await loadWorkflowCode(config.workflowsPath);
  const { namespace, ...connectionOptions } = endpoints.temporal;
  const throwUnreachable = (error: unknown) => Promise.reject(temporalUnreachableError(endpoints, error));

  const { activities, close } = await openActivities(config, endpoints.databaseUrl);
  cleanups.push(close);
  const connection = await NativeConnection.connect(connectionOptions).catch(throwUnreachable);
  cleanups.push(() => connection.close());
  const workers: TemporalWorker[] = [];

  // Gauges and health checks get their own pool, which fails at once in an outage. The activities' pool retries.
  const journal = new Journal(endpoints.databaseUrl);
  cleanups.push(startFleetGauges(journal), () => journal.close());
  const checks = {
    polling: () => workers.length > 0 && workers.every((worker) => worker.getState() === 'RUNNING'),
    journal: () => journal.query('select'),
    temporal: () => connection.withDeadline(Date.now() + 2000, () => connection.workflowService.getSystemInfo({})),
  };
  if (health) cleanups.push(await serveHealth(health, checks));

  for (const taskQueue of taskQueues) {
    const workflowBundle = taskQueue === taskQueueOf(config) ? { code } : undefined;
    const settings = { ...WORKER_TUNING, connection, namespace, taskQueue, workflowBundle, activities };
    workers.push(await TemporalWorker.create(settings).catch(throwUnreachable));
  }
  return workers;
}

function selectTaskQueues(config: Config, { taskQueues }: WorkerOptions): string[] {
  const known = listTaskQueues(config);
  const unknown = taskQueues?.find((queue) => !known.includes(queue));
  if (unknown) throw new UsageError(`The config has no task queue "${unknown}". Its queues are: ${known.join(', ')}.`);
  return taskQueues ?? known;
}
