// Starting is idempotent: an order whose id is taken attaches to what has that id, if that was asked to do the same.

import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import type { BatchRequest } from './batches.js';
import { insertBatch, readStoredBatch, type StoredBatch } from './batches.js';
import type { Journal } from './journal.js';
import type { RunRequest } from './runs.js';
import { insertRun, readStoredRun, type StoredRun } from './runs.js';

/** Inserts the run, or gives the one that has its id. `asOf` is the order's, if the caller chose it. */
export async function insertOrAttachRun(
  journal: Journal,
  order: RunRequest,
  asOf?: Date,
): Promise<StoredRun | undefined> {
  if (await insertRun(journal, order)) return undefined;
  const found = (await readStoredRun(journal, order.id)) ?? taken('batch', order.id);
  checkSame('run', { ...order, asOf }, found, {
    'a different input': digest(order.input) !== digest(found.input),
    'a different way of calling tools': order.direct !== found.direct,
    'a different run to continue': order.after !== found.after,
  });
  return found;
}

/** Inserts the batch, or gives the one that has its id. */
export async function insertOrAttachBatch(
  journal: Journal,
  order: BatchRequest,
  asOf?: Date,
): Promise<StoredBatch | undefined> {
  if (await insertBatch(journal, order)) return undefined;
  const found = (await readStoredBatch(journal, order.id)) ?? taken('run', order.id);
  checkSame('batch', { ...order, asOf }, found, { 'different items': order.digest !== found.digest });
  return found;
}

type Terms = Pick<RunRequest, 'id' | 'job' | 'dryRun' | 'pinned'>;

function checkSame(
  kind: string,
  wanted: Terms & { asOf?: Date },
  found: Terms & { asOf: Date },
  others: Record<string, boolean>,
): void {
  const differences: Record<string, boolean> = {
    [`a different job ("${found.job}")`]: wanted.job !== found.job,
    ...others,
    [`a different mode (it is ${found.dryRun ? 'a' : 'no'} dry run)`]: wanted.dryRun !== found.dryRun,
    [`a different asOf (${found.asOf.toISOString()})`]: Number(wanted.asOf ?? found.asOf) !== Number(found.asOf),
    'a different pinned script': wanted.pinned !== found.pinned,
  };
  const what = Object.keys(differences).find((name) => differences[name]);
  if (what) taken(kind, wanted.id, `, with ${what}`);
}

function taken(kind: string, id: string, how = ''): never {
  throw new UsageError(`A ${kind} with the id "${id}" exists already${how}. Use another id.`);
}
