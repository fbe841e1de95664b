// Starting is idempotent: a request whose id is taken attaches to the existing run or batch, if their fields match.

import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import { type BatchRequest, insertBatch, readStoredBatch } from './batches.js';
import type { Journal } from './journal.js';
import { insertRun, type RunRequest, readStoredRun } from './runs.js';

/** Inserts the run, or returns the existing run with its id. `asOf` is only compared if the caller chose it. */
export async function insertOrAttachRun(journal: Journal, request: RunRequest, asOf?: Date) {
  if (await insertRun(journal, request)) return undefined;
  const existing = (await readStoredRun(journal, request.id)) ?? throwIdTaken('batch', request.id);
  checkSameRequest('run', { ...request, asOf }, existing, {
    'a different input': digest(request.input) !== digest(existing.input),
    'a different way of calling tools': request.direct !== existing.direct,
    'a different run to continue': request.after !== existing.after,
  });
  return existing;
}

/** Inserts the batch, or returns the existing batch with its id. */
export async function insertOrAttachBatch(journal: Journal, request: BatchRequest, asOf?: Date) {
  if (await insertBatch(journal, request)) return undefined;
  const existing = (await readStoredBatch(journal, request.id)) ?? throwIdTaken('run', request.id);
  checkSameRequest('batch', { ...request, asOf }, existing, { 'different items': request.digest !== existing.digest });
  return existing;
}

type SharedFields = Pick<RunRequest, 'id' | 'job' | 'dryRun' | 'pinned'>;

function checkSameRequest(
  kind: string,
  requested: SharedFields & { asOf?: Date },
  existing: SharedFields & { asOf: Date },
  otherDifferences: Record<string, boolean>,
): void {
  const differences: Record<string, boolean> = {
    [`a different job ("${existing.job}")`]: requested.job !== existing.job,
    ...otherDifferences,
    [`a different mode (it is ${existing.dryRun ? 'a' : 'not a'} dry run)`]: requested.dryRun !== existing.dryRun,
    [`a different asOf (${existing.asOf.toISOString()})`]:
      Number(requested.asOf ?? existing.asOf) !== Number(existing.asOf),
    'a different pinned script': requested.pinned !== existing.pinned,
  };
  const difference = Object.keys(differences).find((name) => differences[name]);
  if (difference) throwIdTaken(kind, requested.id, `, with ${difference}`);
}

function throwIdTaken(kind: string, id: string, detail = ''): never {
  throw new UsageError(`A ${kind} with the id "${id}" already exists${detail}. Use another id.`);
}
