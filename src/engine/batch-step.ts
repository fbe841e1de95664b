import { hasEnded } from '../definitions/run.js';
import { readActiveItems, releaseItems } from '../journal/batch-queue.js';
import { readStoredBatch, stopBatch } from '../journal/batches.js';
import type { Journal } from '../journal/journal.js';
import type { BatchStep } from '../workflows/protocol.js';
import { MAX_ACTIVE_ITEMS } from '../workflows/protocol.js';

/** Takes as many items off the batch's queue as its concurrency allows, and returns those that should be running. */
export async function advanceBatch(journal: Journal, id: string): Promise<BatchStep> {
  const batch = await readStoredBatch(journal, id);
  // The batch was purged, or somebody started its workflow by hand.
  if (!batch) return { kind: 'ended', status: 'failed' };
  if (hasEnded(batch.status)) return { kind: 'ended', status: batch.status };
  if (batch.digest === null) return { kind: 'items' };

  if (batch.maxCostUsd !== null && batch.costUsd >= batch.maxCostUsd) {
    const error = `The batch reached its cost limit of $${batch.maxCostUsd}. To go on, retry it with a higher --max-cost.`;
    await stopBatch(journal, id, { status: 'incomplete', error });
  } else {
    await releaseItems(journal, id, batch.concurrency, batch.pinned);
  }
  const active = await readActiveItems(journal, id, MAX_ACTIVE_ITEMS);
  return {
    kind: 'run',
    items: active.map(({ item }) => item),
    begun: active.filter(({ begun }) => begun).map(({ item }) => item),
    stopping: active.filter(({ stopping }) => stopping).map(({ item }) => item),
  };
}
