import { type LogLevel, NativeConnection, Worker as TemporalWorker } from '@temporalio/worker';
import { type Config, taskQueueOf, taskQueuesOf } from '../definitions/config.js';
import { type Endpoints, temporalUnreachable } from '../definitions/endpoints.js';
import { UsageError } from '../definitions/errors.js';
import { workflowCode } from './bundle.js';
import { equip } from './equipment.js';
import { installRuntime } from './runtime.js';
import { TUNING } from './tuning.js';

export interface WorkerOptions {
  /** The default is the config's queue and those of its tools. */
  taskQueues?: string[];
  /** The default is `WARN`. */
  logLevel?: LogLevel;
}

export interface Worker {
  /** Works until `stop`, SIGTERM or SIGINT, and resolves once in-flight work has finished. */
  run(): Promise<void>;
  stop(): Promise<void>;
}

export async function openWorker(
  config: Config,
  endpoints: Endpoints,
  { taskQueues = taskQueuesOf(config), logLevel = 'WARN' }: WorkerOptions = {},
  onClosed?: () => Promise<void>,
): Promise<Worker> {
  const unknown = taskQueues.find((queue) => !taskQueuesOf(config).includes(queue));
  if (unknown)
    throw new UsageError(
      `The config has no task queue "${unknown}". Its queues are: ${taskQueuesOf(config).join(', ')}.`,
    );
  installRuntime(logLevel);
  const code = await workflowCode(config.workflowsPath);
  const { namespace, ...target } = endpoints.temporal;
  const unreachable = (error: unknown) => Promise.reject(temporalUnreachable(endpoints, error));

  const equipment = await equip(config, endpoints.databaseUrl);
  let connection: NativeConnection | undefined;
  const close = async () => {
    await Promise.all([connection?.close(), equipment.close()]);
    await onClosed?.();
  };
  const workers: TemporalWorker[] = [];
  try {
    connection = await NativeConnection.connect(target).catch(unreachable);
    for (const taskQueue of taskQueues) {
      const workflowBundle = taskQueue === taskQueueOf(config) ? { code } : undefined;
      const options = { ...TUNING, connection, namespace, taskQueue, workflowBundle, activities: equipment.activities };
      workers.push(await TemporalWorker.create(options).catch(unreachable));
    }
  } catch (error) {
    await close().catch(() => {});
    throw error;
  }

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
