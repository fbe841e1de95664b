import { UsageError } from '../base/errors.js';
import { checkId, newId } from '../definitions/ids.js';
import type { RunOptions } from '../definitions/run.js';
import { CANCELLED, hasEnded, type Run } from '../definitions/run.js';
import { createRunRequest } from '../engine/run-request.js';
import { insertOrAttachRun } from '../journal/insert-or-attach.js';
import { readPurgedAt } from '../journal/purge.js';
import { mustStop, readStoredRun, reopenRuns, type StoredRun, stopRun } from '../journal/runs.js';
import { listRunIds, readRun } from '../journal/summaries.js';
import { findBatch, requireBatch, retryBatch } from './batches.js';
import type { ClientContext } from './context.js';
import { reconcileRun, requireTemporal, startWorkflow, wake } from './workflow.js';

const LISTED = 20;

/** Starts a run, or attaches to the one that has its id. Gives the id. */
export async function startRun(desk: ClientContext, job: string, input: unknown, options: RunOptions): Promise<string> {
  const order = await createRunRequest(desk.config, job, input, { ...options, id: options.id ?? newId(job) });
  if (order.after !== null) await checkContinuable(desk, order.after);
  await requireTemporal(desk);

  if (await insertOrAttachRun(desk.journal, order, options.asOf)) await reconcileRun(desk, order.id);
  else await startWorkflow(desk, { ...order, retries: 0 });
  return order.id;
}

export async function runStatus(desk: ClientContext, id: string): Promise<Run> {
  checkId(id);
  return (await readRun(desk.journal, id)) ?? noSuchRun(desk, id);
}

export async function listRuns(desk: ClientContext): Promise<Run[]> {
  const runs = await Promise.all((await listRunIds(desk.journal, LISTED)).map((id) => readRun(desk.journal, id)));
  return runs.filter((run) => run !== undefined);
}

/** No call begins after this resolves. The run ends once a worker has seen its started writes through. */
export async function cancelRun(desk: ClientContext, id: string): Promise<void> {
  if (hasEnded((await requireOrder(desk, id)).status)) return;
  await stopRun(desk.journal, id, CANCELLED);
  await wake(desk, [id]);
}

export async function retryRun(desk: ClientContext, id: string): Promise<void> {
  const { status, batchId } = await requireOrder(desk, id);
  if (status === 'completed') throw new UsageError(`Run "${id}" is completed, so there is nothing to retry.`);
  if (status === 'running' && (await mustStop(desk.journal, id))) {
    throw new UsageError(`Run "${id}" is still stopping. Wait for it to end, and then retry it.`);
  }
  if (batchId !== null) return retryBatch(desk, await requireBatch(desk, batchId), { only: id });
  await requireTemporal(desk);
  const [reopened] = await reopenRuns(desk.journal, [id]);
  if (reopened) await startWorkflow(desk, await requireOrder(desk, id), true);
  else await reconcileRun(desk, id);
}

export async function requireOrder(desk: ClientContext, id: string): Promise<StoredRun> {
  checkId(id);
  return (await readStoredRun(desk.journal, id)) ?? noSuchRun(desk, id);
}

async function noSuchRun(desk: ClientContext, id: string): Promise<never> {
  if (await findBatch(desk, id)) {
    throw new UsageError(`"${id}" is a batch, and this needs a run. The runs of its items are "${id}/1" and up.`);
  }
  const purgedAt = await readPurgedAt(desk.journal, id);
  if (purgedAt) throw new UsageError(`"${id}" was purged at ${purgedAt.toISOString()}, so nothing of it is left.`);
  throw new UsageError(`There is no run with the id "${id}". \`durable-ptc status\` lists the latest.`);
}

async function checkContinuable(desk: ClientContext, id: string): Promise<void> {
  const { status, pinned } = await requireOrder(desk, id);
  if (pinned !== null) throw new UsageError(`Run "${id}" ran a pinned script, so it has no conversation to continue.`);
  if (status === 'incomplete') {
    throw new UsageError(
      `Run "${id}" is incomplete, and a run that continued it would hide its gaps. Complete it first with \`durable-ptc retry\`.`,
    );
  }
  if (status !== 'completed') {
    throw new UsageError(`Run "${id}" is ${status}. Only a run in which Claude has finished can be continued.`);
  }
}
