import { hasEnded } from '../definitions/run.js';
import { readActiveItems, releaseItems } from '../journal/batch-queue.js';
import { readStoredBatch, stopBatch } from '../journal/batches.js';
import { type BatchStep, MOST_ACTIVE_ITEMS } from '../workflows/protocol.js';
import type { Workshop } from './context.js';

/** Fills the batch's free places from its queue, and says which items should be at work. */
export async function batchTurn(shop: Workshop, id: string): Promise<BatchStep> {
  const { journal } = shop;
  const batch = await readStoredBatch(journal, id);
  // Purged, or started by hand with an id that the journal has never had.
  if (!batch) return { kind: 'ended', status: 'failed' };
  if (hasEnded(batch.status)) return { kind: 'ended', status: batch.status };
  if (batch.digest === null) return { kind: 'items' };

  if (batch.maxCostUsd !== null && batch.costUsd >= batch.maxCostUsd) {
    const error = `The batch reached its cost limit of $${batch.maxCostUsd}. To go on, retry it with a higher --max-cost.`;
    await stopBatch(journal, id, { status: 'incomplete', error });
  } else {
    await releaseItems(journal, id, batch.concurrency, batch.pinned);
  }
  const active = await readActiveItems(journal, id, MOST_ACTIVE_ITEMS);
  return {
    kind: 'tend',
    items: active.map(({ item }) => item),
    begun: active.filter(({ begun }) => begun).map(({ item }) => item),
    stopping: active.filter(({ stopping }) => stopping).map(({ item }) => item),
  };
}
