import { UsageError } from '../base/errors.js';
import { checkId, newId } from '../definitions/ids.js';
import { CANCELLED, hasEnded, type Run, type RunOptions } from '../definitions/run.js';
import { createRunRequest } from '../engine/run-request.js';
import { insertOrAttachRun } from '../journal/insert-or-attach.js';
import { readPurgedAt } from '../journal/purge.js';
import { mustStop, readStoredRun, reopenRuns, type StoredRun, stopRun } from '../journal/runs.js';
import { listRunIds, readRun, readStatus } from '../journal/summaries.js';
import { findBatch, requireBatch, retryBatch } from './batches.js';
import type { ClientContext } from './context.js';
import { type WaitOptions, waitFor } from './wait.js';
import { reconcileRun, requireTemporal, startRunWorkflow, wakeWorkflows } from './workflow.js';

const MAX_RECENT_RUNS = 20;

/** Starts a run, or attaches to the existing run with its id. Returns the id. */
export async function startRun(context: ClientContext, job: string, input: unknown, options: RunOptions) {
  const request = await createRunRequest(context.config, job, input, { ...options, id: options.id ?? newId(job) });
  if (request.after !== null) await checkContinuable(context, request.after);
  await requireTemporal(context);

  if (await insertOrAttachRun(context.journal, request, options.asOf)) await reconcileRun(context, request.id);
  else await startRunWorkflow(context, { ...request, retries: 0 });
  return request.id;
}

export async function getRun(context: ClientContext, id: string): Promise<Run> {
  checkId(id);
  return (await readRun(context.journal, id)) ?? throwNoSuchRun(context, id);
}

export async function listRuns(context: ClientContext): Promise<Run[]> {
  const ids = await listRunIds(context.journal, MAX_RECENT_RUNS);
  const runs = await Promise.all(ids.map((id) => readRun(context.journal, id)));
  return runs.filter((run) => run !== undefined);
}

export async function waitForRun(context: ClientContext, id: string, options: WaitOptions): Promise<Run> {
  const target = {
    ...(await requireRun(context, id)),
    readStatus: () => readStatus(context.journal, id),
    readSummary: () => getRun(context, id),
    reconcile: () => reconcileRun(context, id),
  };
  return waitFor(context, target, options);
}

/** No call begins after this resolves. The run ends once its writes in progress have finished. */
export async function cancelRun(context: ClientContext, id: string): Promise<void> {
  if (hasEnded((await requireRun(context, id)).status)) return;
  await stopRun(context.journal, id, CANCELLED);
  await wakeWorkflows(context, [id]);
}

export async function retryRun(context: ClientContext, id: string): Promise<void> {
  const { status, batchId } = await requireRun(context, id);
  if (status === 'completed') throw new UsageError(`Run "${id}" is completed, so there is nothing to retry.`);
  if (status === 'running' && (await mustStop(context.journal, id))) {
    throw new UsageError(`Run "${id}" is still stopping. Wait for it to end, and then retry it.`);
  }
  if (batchId !== null) return retryBatch(context, await requireBatch(context, batchId), { only: id });
  await requireTemporal(context);
  const [reopened] = await reopenRuns(context.journal, [id]);
  if (reopened) await startRunWorkflow(context, await requireRun(context, id), true);
  else await reconcileRun(context, id);
}

export async function requireRun(context: ClientContext, id: string): Promise<StoredRun> {
  checkId(id);
  return (await readStoredRun(context.journal, id)) ?? throwNoSuchRun(context, id);
}

async function throwNoSuchRun(context: ClientContext, id: string): Promise<never> {
  if (await findBatch(context, id)) {
    throw new UsageError(`"${id}" is a batch, but a run's id is needed. Its items have the ids "${id}/1" and up.`);
  }
  const purgedAt = await readPurgedAt(context.journal, id);
  if (purgedAt) throw new UsageError(`"${id}" was purged at ${purgedAt.toISOString()}, so its data is gone.`);
  throw new UsageError(`There is no run with the id "${id}". \`durable-ptc status\` lists the latest runs.`);
}

async function checkContinuable(context: ClientContext, id: string): Promise<void> {
  const { status, pinned } = await requireRun(context, id);
  if (pinned !== null) throw new UsageError(`Run "${id}" ran a pinned script, so it has no conversation to continue.`);
  if (status === 'incomplete') {
    throw new UsageError(
      `Run "${id}" is incomplete, and a run that continued it would hide its undone work. Complete it first with \`durable-ptc retry\`.`,
    );
  }
  if (status !== 'completed') {
    throw new UsageError(`Run "${id}" is ${status}. Only a run in which Claude has finished can be continued.`);
  }
}
