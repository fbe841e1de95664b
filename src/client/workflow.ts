// Starts, signals and inspects the Temporal workflows of runs and batches.

import { ignoreWorkflowNotFound, ServiceError } from '../base/errors.js';
import { hasEnded, TERMINATED } from '../definitions/run.js';
import { readStoredBatch, type StoredBatch, stopBatch } from '../journal/batches.js';
import { markOpenEffectsInDoubt } from '../journal/ledger.js';
import { endRun, readStoredRun, type StoredRun } from '../journal/runs.js';
import { BATCH_WORKFLOW, RUN_WORKFLOW, WAKE_SIGNAL } from '../workflows/protocol.js';
import type { ClientContext } from './context.js';

/** A live worker polls at least once a minute, but Temporal still lists a dead worker for several minutes. */
const MAX_POLLER_AGE_MS = 70_000;

type RunTarget = Pick<StoredRun, 'id' | 'job' | 'taskQueue' | 'retries'>;
type BatchTarget = Pick<StoredBatch, 'id' | 'job' | 'taskQueue'>;

/** Throws if Temporal is unreachable. Call it before writing to the journal, so that nothing is left half started. */
export function requireTemporal(context: ClientContext): Promise<void> {
  return context.temporal(async () => {});
}

/** When a run is retried, `replace` terminates its previous workflow, which may have finished but not yet closed. */
export async function startRunWorkflow(context: ClientContext, run: RunTarget, replace = false) {
  const { id, job, taskQueue, retries } = run;
  await context.temporal(({ workflow }) =>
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
 * Makes Temporal agree with the journal about an unfinished run. If a crash left the run without a workflow, this
 * starts one. If somebody terminated the workflow, this fails the run.
 */
export async function reconcileRun(context: ClientContext, id: string): Promise<void> {
  const execution = await describeWorkflow(context, id);
  if (execution?.status.name === 'RUNNING') return;
  const run = await readStoredRun(context.journal, id);
  if (!run || hasEnded(run.status)) return;
  // An item's workflow is started by the workflow of its batch.
  if (run.batchId !== null) return reconcileBatch(context, run.batchId);
  if (execution?.status.name !== 'TERMINATED' || Number(execution.memo?.retries ?? run.retries) < run.retries) {
    return startRunWorkflow(context, run);
  }
  await markOpenEffectsInDoubt(context.journal, id);
  await endRun(context.journal, id, run.retries, { ...TERMINATED, text: null });
}

/** Signals the batch's workflow to read the journal again, and starts the workflow if it is not running. */
export async function wakeBatch(context: ClientContext, { id, job, taskQueue }: BatchTarget): Promise<void> {
  const options = { workflowId: id, taskQueue, staticSummary: job, signal: WAKE_SIGNAL };
  await context.temporal(({ workflow }) => workflow.signalWithStart(BATCH_WORKFLOW, options));
}

/** Like `reconcileRun`. If somebody terminated the batch's workflow, running items finish and no more are started. */
export async function reconcileBatch(context: ClientContext, id: string): Promise<void> {
  const execution = await describeWorkflow(context, id);
  if (execution?.status.name === 'RUNNING') return;
  const batch = await readStoredBatch(context.journal, id);
  if (!batch || hasEnded(batch.status)) return;
  if (execution?.status.name === 'TERMINATED') await stopBatch(context.journal, id, TERMINATED);
  await wakeBatch(context, batch);
}

/** Signals workflows to read the journal again. A workflow that misses the signal sees the change at its next poll. */
export async function wakeWorkflows(context: ClientContext, ids: string[]): Promise<void> {
  try {
    await context.temporal(({ workflow }) =>
      Promise.all(ids.map((id) => workflow.getHandle(id).signal(WAKE_SIGNAL).catch(ignoreWorkflowNotFound))),
    );
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    context.notify(
      `The change is recorded, and the run will see it within an hour. To apply it sooner, repeat the command once Temporal is back. ${error.message}`,
    );
  }
}

export async function hasPoller(context: ClientContext, name: string): Promise<boolean> {
  const { pollers } = await context.temporal(({ workflowService, options }) =>
    workflowService.describeTaskQueue({ namespace: options.namespace, taskQueue: { name }, taskQueueType: 2 }),
  );
  return pollers.some(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < MAX_POLLER_AGE_MS);
}

function describeWorkflow(context: ClientContext, id: string) {
  return context.temporal(({ workflow }) => workflow.getHandle(id).describe().catch(ignoreWorkflowNotFound));
}
