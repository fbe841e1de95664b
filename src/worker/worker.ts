import { NativeConnection, Worker as TemporalWorker } from '@temporalio/worker';
import { UsageError } from '../base/errors.js';
import { type Config, taskQueueOf, taskQueuesOf } from '../definitions/config.js';
import { type Endpoints, temporalUnreachable } from '../definitions/endpoints.js';
import { Journal } from '../journal/journal.js';
import { addressOf, type Listen } from './address.js';
import { workflowCode } from './bundle.js';
import { equip } from './equipment.js';
import { watchFleet } from './gauges.js';
import { serveHealth } from './health.js';
import { createLogger, type LogOptions } from './logs.js';
import { installRuntime } from './runtime.js';
import { TUNING } from './tuning.js';

export interface WorkerOptions extends LogOptions {
  /** The default is the config's queue and those of its tools. */
  taskQueues?: string[];
  /** Where to serve Prometheus metrics. They are the process's, so only its first worker can set this. */
  metrics?: Listen;
  /** Where to serve `/livez` and `/readyz`. */
  health?: Listen;
}

export interface Worker {
  /** Works until `stop`, SIGTERM or SIGINT, and resolves once in-flight work has finished. */
  run(): Promise<void>;
  stop(): Promise<void>;
}

export async function openWorker(
  config: Config,
  endpoints: Endpoints,
  options: WorkerOptions = {},
  onClosed?: () => Promise<void>,
): Promise<Worker> {
  const closers: (() => unknown)[] = [];
  const close = async () => {
    // Temporal will not close a connection that a worker still holds. The rest must go all the same.
    await Promise.allSettled(closers.map(async (closer) => closer()));
    await onClosed?.();
  };
  const workers = await createWorkers(config, endpoints, options, closers).catch(async (error) => {
    await close().catch(() => {});
    throw error;
  });

  const shutDown = () => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  let running: Promise<void> | undefined;
  const run = () => {
    running ??= (async () => {
      const ends = await Promise.allSettled(workers.map((worker) => worker.run().finally(shutDown)));
      await close();
      for (const end of ends) if (end.status === 'rejected') throw end.reason;
    })();
    return running;
  };
  return {
    run,
    stop() {
      // Temporal frees a worker only by running it to its end.
      const ended = run();
      shutDown();
      return ended;
    },
  };
}

/** One of Temporal's workers for each queue. Whatever is opened on the way is added to `closers`. */
async function createWorkers(
  config: Config,
  endpoints: Endpoints,
  options: WorkerOptions,
  closers: (() => unknown)[],
): Promise<TemporalWorker[]> {
  const taskQueues = queuesToPoll(config, options);
  const health = options.health === undefined ? undefined : addressOf(options.health, 'health');
  const metrics = options.metrics === undefined ? undefined : addressOf(options.metrics, 'metrics');
  installRuntime(createLogger(options), metrics);
  const code = await workflowCode(config.workflowsPath);
  const { namespace, ...target } = endpoints.temporal;
  const unreachable = (error: unknown) => Promise.reject(temporalUnreachable(endpoints, error));

  const { activities, close } = await equip(config, endpoints.databaseUrl);
  closers.push(close);
  const connection = await NativeConnection.connect(target).catch(unreachable);
  closers.push(() => connection.close());
  const workers: TemporalWorker[] = [];

  // The activities' journal waits an outage out. This one reports it, and connects only if it is used.
  const journal = new Journal(endpoints.databaseUrl);
  closers.push(watchFleet(journal), () => journal.close());
  const checks = {
    polling: () => workers.length > 0 && workers.every((worker) => worker.getState() === 'RUNNING'),
    journal: () => journal.query('select'),
    temporal: () => connection.withDeadline(Date.now() + 2000, () => connection.workflowService.getSystemInfo({})),
  };
  if (health) closers.push(await serveHealth(health, checks));

  for (const taskQueue of taskQueues) {
    const workflowBundle = taskQueue === taskQueueOf(config) ? { code } : undefined;
    const settings = { ...TUNING, connection, namespace, taskQueue, workflowBundle, activities };
    workers.push(await TemporalWorker.create(settings).catch(unreachable));
  }
  return workers;
}

function queuesToPoll(config: Config, { taskQueues }: WorkerOptions): string[] {
  const known = taskQueuesOf(config);
  const unknown = taskQueues?.find((queue) => !known.includes(queue));
  if (unknown) throw new UsageError(`The config has no task queue "${unknown}". Its queues are: ${known.join(', ')}.`);
  return taskQueues ?? known;
}
