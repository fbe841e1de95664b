import { setTimeout as sleep } from 'node:timers/promises';
import { ServiceError } from '../base/errors.js';
import { hasEnded, type Run, type Status } from '../definitions/run.js';
import { readStatus } from '../journal/summaries.js';
import type { ClientContext } from './context.js';
import { requireOrder, runStatus } from './runs.js';
import { isPolled, reconcileRun } from './workflow.js';

export interface WaitOptions<Subject = Run> {
  /** Stops the waiting, and not the work. */
  signal?: AbortSignal;
  /** Called a few times a second. */
  onProgress?(subject: Subject): void;
  /** With `'waiting'`, also returns when nothing can go on without a person. */
  until?: 'ended' | 'waiting';
}

/** Something that can be waited for: a run or a batch. */
export interface Watched<Subject> {
  status(): Promise<Status | undefined>;
  read(): Promise<Subject>;
  /** Makes sure that Temporal is working on it. */
  reconcile(): Promise<void>;
  taskQueues: string[];
}

const PROGRESS_MS = 250;
const FIRST_CHECK_MS = 2000;
const CHECK_MS = 5000;

export async function waitForRun(desk: ClientContext, id: string, options: WaitOptions): Promise<Run> {
  const order = await requireOrder(desk, id);
  const watched = {
    status: () => readStatus(desk.journal, id),
    read: () => runStatus(desk, id),
    reconcile: () => reconcileRun(desk, id),
    taskQueues: queuesOf(desk, order),
  };
  return waitFor(desk, watched, options);
}

export function queuesOf({ config }: ClientContext, { job, taskQueue }: { job: string; taskQueue: string }): string[] {
  const tools = config.jobs.find(({ name }) => name === job)?.tools ?? [];
  return [...new Set([taskQueue, ...tools.flatMap((tool) => tool.taskQueue ?? [])])];
}

/** Polls the journal. An outage is reported and waited out. */
export async function waitFor<Subject>(
  desk: ClientContext,
  watched: Watched<Subject>,
  options: WaitOptions<Subject>,
): Promise<Subject> {
  const { signal, onProgress, until = 'ended' } = options;
  const began = performance.now();
  const said = new Set<string>();
  const say = (line: string) => said.has(line) || (said.add(line) && desk.notify(line));
  const tolerate = (error: unknown) => {
    if (!(error instanceof ServiceError)) throw error;
    say(`Still waiting. ${error.message}`);
  };
  let progressAt = began;
  let checkAt = began + FIRST_CHECK_MS;

  for (;;) {
    try {
      const status = await watched.status();
      if (!status || hasEnded(status) || status === until) return await watched.read();
      if (onProgress && performance.now() >= progressAt) {
        const askedAt = performance.now();
        onProgress(await watched.read());
        // A summary of a huge run is not cheap, and must not take the database from the work.
        progressAt = performance.now() + Math.max(PROGRESS_MS, 10 * (performance.now() - askedAt));
      }
      if (performance.now() >= checkAt) {
        checkAt = performance.now() + CHECK_MS;
        await watched.reconcile();
        for (const queue of watched.taskQueues) {
          if (!(await isPolled(desk, queue)))
            say(`No worker is polling the task queue "${queue}". Start one with \`durable-ptc worker\`.`);
        }
      }
    } catch (error) {
      tolerate(error);
    }
    await sleep(untilNextLook(performance.now() - began), undefined, { signal });
  }
}

/** Up to a twentieth of the time waited so far. All waiters keep one beat, so that they share a statement. */
function untilNextLook(waitedMs: number): number {
  const beat = Math.min(256, Math.max(8, 2 ** Math.floor(Math.log2(waitedMs / 20))));
  return Math.ceil(beat - (performance.now() % beat));
}
