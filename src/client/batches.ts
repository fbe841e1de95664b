import { UsageError } from '../base/errors.js';
import type { Batch, BatchLimits, BatchOptions, ItemResult, Items } from '../definitions/batch.js';
import { checkId, newId } from '../definitions/ids.js';
import { BATCH_CANCELLED, hasEnded } from '../definitions/run.js';
import { checkBatchLimits, createBatchRequest } from '../engine/batch-request.js';
import { listBatchIds, readBatch, readBatchStatus, readResults } from '../journal/batch-summaries.js';
import { readStoredBatch, reopenBatch, type StoredBatch, stopBatch } from '../journal/batches.js';
import { insertOrAttachBatch } from '../journal/insert-or-attach.js';
import type { ClientContext } from './context.js';
import { queuesOf, type WaitOptions, waitFor } from './wait.js';
import { reconcileBatch, requireTemporal, wake, wakeBatch } from './workflow.js';

const LISTED = 10;

/** Starts a batch, or attaches to the one that has its id. Gives the id. */
export async function startBatch(
  desk: ClientContext,
  job: string,
  items: Items,
  options: BatchOptions,
): Promise<string> {
  const order = await createBatchRequest(desk.config, job, items, { ...options, id: options.id ?? newId(job) });
  await requireTemporal(desk);

  const found = await insertOrAttachBatch(desk.journal, order, options.asOf);
  if (!found) await wakeBatch(desk, order);
  else {
    const differs = (limit: keyof BatchLimits) => (options[limit] ?? found[limit]) !== found[limit];
    if (differs('concurrency') || differs('maxCostUsd')) {
      desk.notify(`Batch "${order.id}" exists already, and keeps its limits. \`durable-ptc retry\` can change them.`);
    }
    await reconcileBatch(desk, order.id);
  }
  return order.id;
}

export async function batchStatus(desk: ClientContext, id: string): Promise<Batch> {
  checkId(id);
  return (await readBatch(desk.journal, id)) ?? noSuchBatch(id);
}

export async function listBatches(desk: ClientContext): Promise<Batch[]> {
  const ids = await listBatchIds(desk.journal, LISTED);
  const batches = await Promise.all(ids.map((id) => readBatch(desk.journal, id)));
  return batches.filter((batch) => batch !== undefined);
}

export async function waitForBatch(desk: ClientContext, id: string, options: WaitOptions<Batch>): Promise<Batch> {
  const order = await requireBatch(desk, id);
  const watched = {
    status: () => readBatchStatus(desk.journal, id),
    read: () => batchStatus(desk, id),
    reconcile: () => reconcileBatch(desk, id),
    taskQueues: queuesOf(desk, order),
  };
  return waitFor(desk, watched, options);
}

export async function* batchResults(desk: ClientContext, id: string): AsyncGenerator<ItemResult> {
  await requireBatch(desk, id);
  for (let after = 0; ; ) {
    const page = await readResults(desk.journal, id, after);
    if (page.length === 0) return;
    for (const { item, ...result } of page) {
      after = item;
      yield result;
    }
  }
}

export async function cancelBatch(desk: ClientContext, { id, status }: StoredBatch): Promise<void> {
  if (hasEnded(status)) return;
  await stopBatch(desk.journal, id, BATCH_CANCELLED);
  await wake(desk, [id]);
}

/** Takes up the items that need it, or with `only` the one that has that id. The batch may still be running. */
export async function retryBatch(
  desk: ClientContext,
  batch: StoredBatch,
  how: BatchLimits & { only?: string },
): Promise<void> {
  const { id, job, status } = batch;
  if (status === 'completed') throw new UsageError(`Batch "${id}" is completed, so there is nothing to retry.`);
  await checkBatchLimits(desk.config, job, how);
  await requireTemporal(desk);
  await reopenBatch(desk.journal, id, how);
  await wakeBatch(desk, batch);
}

/** Nothing if the id is not a batch's. */
export function findBatch(desk: ClientContext, id: string): Promise<StoredBatch | undefined> {
  checkId(id);
  return readStoredBatch(desk.journal, id);
}

export async function requireBatch(desk: ClientContext, id: string): Promise<StoredBatch> {
  return (await findBatch(desk, id)) ?? noSuchBatch(id);
}

function noSuchBatch(id: string): never {
  throw new UsageError(`There is no batch with the id "${id}". \`durable-ptc status\` lists the latest.`);
}
