import { setTimeout as sleep } from 'node:timers/promises';
import { ServiceError } from '../base/errors.js';
import { hasEnded, type Run, type Status } from '../definitions/run.js';
import type { ClientContext } from './context.js';
import { hasPoller } from './workflow.js';

export interface WaitOptions<Summary = Run> {
  /** Aborting stops the wait. The run or the batch continues. */
  signal?: AbortSignal;
  /** Called a few times a second. */
  onProgress?(summary: Summary): void;
  /** With `'waiting'`, the wait also ends when nothing can continue without a person. */
  until?: 'ended' | 'waiting';
}

/** The run or the batch to wait for. */
interface WaitTarget<Summary> {
  job: string;
  taskQueue: string;
  readStatus(): Promise<Status | undefined>;
  readSummary(): Promise<Summary>;
  /** Makes sure that the workflow of the run or the batch is running. */
  reconcile(): Promise<void>;
}

const PROGRESS_INTERVAL_MS = 250;
const FIRST_HEALTH_CHECK_MS = 2000;
const HEALTH_CHECK_INTERVAL_MS = 5000;

/** Polls the journal until the target ends. During an outage, it notifies the user once and keeps polling. */
export async function waitFor<Summary>(
  context: ClientContext,
  target: WaitTarget<Summary>,
  { signal, onProgress, until = 'ended' }: WaitOptions<Summary>,
): Promise<Summary> {
  const tools = context.config.jobs.find(({ name }) => name === target.job)?.tools ?? [];
  const taskQueues = new Set([target.taskQueue, ...tools.flatMap((tool) => tool.taskQueue ?? [])]);
  const notified = new Set<string>();
  const notifyOnce = (line: string) => {
    if (!notified.has(line)) context.notify(line);
    notified.add(line);
  };
  const startedAt = performance.now();
  let nextProgressAt = startedAt;
  let nextHealthCheckAt = startedAt + FIRST_HEALTH_CHECK_MS;

  for (;;) {
    try {
      const status = await target.readStatus();
      if (!status || hasEnded(status) || status === until) return await target.readSummary();
      if (onProgress && performance.now() >= nextProgressAt) {
        const readAt = performance.now();
        onProgress(await target.readSummary());
        // The summary of a huge run is slow to read, so read it less often, to limit the load on the database.
        nextProgressAt = performance.now() + Math.max(PROGRESS_INTERVAL_MS, 10 * (performance.now() - readAt));
      }
      if (performance.now() >= nextHealthCheckAt) {
        nextHealthCheckAt = performance.now() + HEALTH_CHECK_INTERVAL_MS;
        await target.reconcile();
        for (const queue of taskQueues) {
          if (await hasPoller(context, queue)) continue;
          notifyOnce(`No worker is polling the task queue "${queue}". Start one with \`durable-ptc worker\`.`);
        }
      }
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      notifyOnce(`Still waiting. ${error.message}`);
    }
    await sleep(msUntilNextPoll(performance.now() - startedAt), undefined, { signal });
  }
}

/** The interval is about 1/20 of the time waited. Concurrent waits poll at the same instants, to share one query. */
function msUntilNextPoll(waitedMs: number): number {
  const intervalMs = Math.min(256, Math.max(8, 2 ** Math.floor(Math.log2(waitedMs / 20))));
  return Math.ceil(intervalMs - (performance.now() % intervalMs));
}
