// A run's workflow, as the client sees it.

import { ServiceError } from '../definitions/errors.js';
import { hasEnded } from '../definitions/run.js';
import { doubtOpenEffects } from '../journal/effects.js';
import { endRun, readOrder, type StoredOrder } from '../journal/runs.js';
import { RUN_WORKFLOW, WAKE_SIGNAL } from '../workflows/protocol.js';
import type { Desk } from './desk.js';

/** Temporal lists a poller for minutes after its last poll, and a live one polls at least once a minute. */
const POLLED_WITHIN_MS = 70_000;

type Startable = Pick<StoredOrder, 'id' | 'job' | 'taskQueue' | 'retries'>;

/** After a retry, `replace` ends an execution that has finished its work but not yet closed. */
export async function startWorkflow(
  desk: Desk,
  { id, job, taskQueue, retries }: Startable,
  replace = false,
): Promise<void> {
  await desk.temporal(({ workflow }) =>
    workflow.start(RUN_WORKFLOW, {
      workflowId: id,
      taskQueue,
      workflowIdConflictPolicy: replace ? 'TERMINATE_EXISTING' : 'USE_EXISTING',
      memo: { retries },
      staticSummary: job,
    }),
  );
}

/**
 * Makes Temporal agree with the journal about an unfinished run. A crash between the two leaves a run with no
 * workflow, which is started. A workflow that was terminated by hand fails its run.
 */
export async function reconcile(desk: Desk, id: string): Promise<void> {
  const execution = await desk.temporal(({ workflow }) => workflow.getHandle(id).describe().catch(ifMissing));
  if (execution?.status.name === 'RUNNING') return;
  const order = await readOrder(desk.journal, id);
  // A batch starts its own items.
  if (!order || hasEnded(order.status) || (!execution && order.batchId !== null)) return;
  if (execution?.status.name !== 'TERMINATED' || Number(execution.memo?.retries ?? order.retries) < order.retries) {
    return startWorkflow(desk, order);
  }
  await doubtOpenEffects(desk.journal, id);
  const error = 'Its workflow was terminated in Temporal. Retry the run to take it up again.';
  await endRun(desk.journal, id, order.retries, { status: 'failed', text: null, error });
}

/** Tells runs that the journal has news. A run that cannot be told finds out when it next looks. */
export async function wake(desk: Desk, ids: string[]): Promise<void> {
  try {
    await desk.temporal(({ workflow }) =>
      Promise.all(ids.map((id) => workflow.getHandle(id).signal(WAKE_SIGNAL).catch(ifMissing))),
    );
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    desk.notify(
      `This is recorded, and the run will see it within an hour. To hurry it, repeat it later. ${error.message}`,
    );
  }
}

export async function isPolled(desk: Desk, name: string): Promise<boolean> {
  const { pollers } = await desk.temporal(({ workflowService, options }) =>
    workflowService.describeTaskQueue({ namespace: options.namespace, taskQueue: { name }, taskQueueType: 2 }),
  );
  return pollers.some(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLED_WITHIN_MS);
}

export function ifMissing(error: unknown): undefined {
  if (Object(error).name === 'WorkflowNotFoundError') return undefined;
  throw error;
}
