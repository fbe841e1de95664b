// The workflows of runs and batches, as the client sees them.

import { ignoreWorkflowNotFound, ServiceError } from '../base/errors.js';
import { hasEnded, TERMINATED } from '../definitions/run.js';
import { readStoredBatch, type StoredBatch, stopBatch } from '../journal/batches.js';
import { markOpenEffectsInDoubt } from '../journal/ledger.js';
import { endRun, readStoredRun, type StoredRun } from '../journal/runs.js';
import { BATCH_WORKFLOW, RUN_WORKFLOW, WAKE_SIGNAL } from '../workflows/protocol.js';
import type { ClientContext } from './context.js';

/** Temporal lists a poller for minutes after its last poll, and a live one polls at least once a minute. */
const POLLED_WITHIN_MS = 70_000;

type Startable = Pick<StoredRun, 'id' | 'job' | 'taskQueue' | 'retries'>;

/** Called before the journal is written to, so that an unreachable Temporal leaves nothing half started. */
export function requireTemporal(desk: ClientContext): Promise<void> {
  return desk.temporal(async () => {});
}

/** After a retry, `replace` ends an execution that has finished its work but not yet closed. */
export async function startWorkflow(
  desk: ClientContext,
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
export async function reconcileRun(desk: ClientContext, id: string): Promise<void> {
  const execution = await executionOf(desk, id);
  if (execution?.status.name === 'RUNNING') return;
  const order = await readStoredRun(desk.journal, id);
  if (!order || hasEnded(order.status)) return;
  // A batch starts its own items.
  if (order.batchId !== null) return reconcileBatch(desk, order.batchId);
  if (execution?.status.name !== 'TERMINATED' || Number(execution.memo?.retries ?? order.retries) < order.retries) {
    return startWorkflow(desk, order);
  }
  await markOpenEffectsInDoubt(desk.journal, id);
  await endRun(desk.journal, id, order.retries, { ...TERMINATED, text: null });
}

/** Has the batch's workflow look at the journal, and starts one if there is none. */
export async function wakeBatch(
  desk: ClientContext,
  { id, job, taskQueue }: Pick<StoredBatch, 'id' | 'job' | 'taskQueue'>,
): Promise<void> {
  const options = { workflowId: id, taskQueue, staticSummary: job, signal: WAKE_SIGNAL };
  await desk.temporal(({ workflow }) => workflow.signalWithStart(BATCH_WORKFLOW, options));
}

/** As `reconcile`. A batch that was terminated by hand starts no more items, and sees the started ones to their end. */
export async function reconcileBatch(desk: ClientContext, id: string): Promise<void> {
  const execution = await executionOf(desk, id);
  if (execution?.status.name === 'RUNNING') return;
  const batch = await readStoredBatch(desk.journal, id);
  if (!batch || hasEnded(batch.status)) return;
  if (execution?.status.name === 'TERMINATED') await stopBatch(desk.journal, id, TERMINATED);
  await wakeBatch(desk, batch);
}

/** Tells runs that the journal has news. A run that cannot be told finds out when it next looks. */
export async function wake(desk: ClientContext, ids: string[]): Promise<void> {
  try {
    await desk.temporal(({ workflow }) =>
      Promise.all(ids.map((id) => workflow.getHandle(id).signal(WAKE_SIGNAL).catch(ignoreWorkflowNotFound))),
    );
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    desk.notify(
      `This is recorded, and the run will see it within an hour. To hurry it, repeat it later. ${error.message}`,
    );
  }
}

export async function isPolled(desk: ClientContext, name: string): Promise<boolean> {
  const { pollers } = await desk.temporal(({ workflowService, options }) =>
    workflowService.describeTaskQueue({ namespace: options.namespace, taskQueue: { name }, taskQueueType: 2 }),
  );
  return pollers.some(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLED_WITHIN_MS);
}

function executionOf(desk: ClientContext, id: string) {
  return desk.temporal(({ workflow }) => workflow.getHandle(id).describe().catch(ignoreWorkflowNotFound));
}
