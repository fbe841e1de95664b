import { UsageError } from '../base/errors.js';
import type { Batch, BatchLimits, BatchOptions, ItemResult, Items } from '../definitions/batch.js';
import { checkId, newId } from '../definitions/ids.js';
import { BATCH_CANCELLED, hasEnded } from '../definitions/run.js';
import { checkBatchLimits, createBatchRequest } from '../engine/batch-request.js';
import { listBatchIds, readBatch, readBatchStatus, readResults } from '../journal/batch-summaries.js';
import { type ReopenOptions, readStoredBatch, reopenBatch, type StoredBatch, stopBatch } from '../journal/batches.js';
import { insertOrAttachBatch } from '../journal/insert-or-attach.js';
import type { ClientContext } from './context.js';
import { type WaitOptions, waitFor } from './wait.js';
import { reconcileBatch, requireTemporal, wakeBatch, wakeWorkflows } from './workflow.js';

const MAX_RECENT_BATCHES = 10;

/** Starts a batch, or attaches to the existing batch with its id. Returns the id. */
export async function startBatch(context: ClientContext, job: string, items: Items, options: BatchOptions) {
  const id = options.id ?? newId(job);
  const request = await createBatchRequest(context.config, job, items, { ...options, id });
  await requireTemporal(context);

  const existing = await insertOrAttachBatch(context.journal, request, options.asOf);
  const differs = (limit: keyof BatchLimits) => existing && (options[limit] ?? existing[limit]) !== existing[limit];
  if (differs('concurrency') || differs('maxCostUsd')) {
    context.notify(`Batch "${id}" already exists, so the new limits were ignored. Use \`durable-ptc retry\`.`);
  }
  await (existing ? reconcileBatch(context, id) : wakeBatch(context, request));
  return id;
}

export async function getBatch(context: ClientContext, id: string): Promise<Batch> {
  checkId(id);
  return (await readBatch(context.journal, id)) ?? throwNoSuchBatch(id);
}

export async function listBatches(context: ClientContext): Promise<Batch[]> {
  const ids = await listBatchIds(context.journal, MAX_RECENT_BATCHES);
  const batches = await Promise.all(ids.map((id) => readBatch(context.journal, id)));
  return batches.filter((batch) => batch !== undefined);
}

export async function waitForBatch(context: ClientContext, id: string, options: WaitOptions<Batch>): Promise<Batch> {
  const target = {
    ...(await requireBatch(context, id)),
    readStatus: () => readBatchStatus(context.journal, id),
    readSummary: () => getBatch(context, id),
    reconcile: () => reconcileBatch(context, id),
  };
  return waitFor(context, target, options);
}

export async function* streamResults(context: ClientContext, id: string): AsyncGenerator<ItemResult> {
  await requireBatch(context, id);
  for (let after = 0; ; ) {
    const page = await readResults(context.journal, id, after);
    if (page.length === 0) return;
    for (const { item, ...result } of page) {
      after = item;
      yield result;
    }
  }
}

export async function cancelBatch(context: ClientContext, { id, status }: StoredBatch): Promise<void> {
  if (hasEnded(status)) return;
  await stopBatch(context.journal, id, BATCH_CANCELLED);
  await wakeWorkflows(context, [id]);
}

/** Retries the items that did not complete, or just the one named by `options.only`. The batch may still be running. */
export async function retryBatch(context: ClientContext, batch: StoredBatch, options: ReopenOptions): Promise<void> {
  const { id, job, status } = batch;
  if (status === 'completed') throw new UsageError(`Batch "${id}" is completed, so there is nothing to retry.`);
  await checkBatchLimits(context.config, job, options);
  await requireTemporal(context);
  await reopenBatch(context.journal, id, options);
  await wakeBatch(context, batch);
}

/** Returns undefined if no batch has this id. */
export function findBatch(context: ClientContext, id: string): Promise<StoredBatch | undefined> {
  checkId(id);
  return readStoredBatch(context.journal, id);
}

export async function requireBatch(context: ClientContext, id: string): Promise<StoredBatch> {
  return (await findBatch(context, id)) ?? throwNoSuchBatch(id);
}

function throwNoSuchBatch(id: string): never {
  throw new UsageError(`There is no batch with the id "${id}". \`durable-ptc status\` lists the latest batches.`);
}
