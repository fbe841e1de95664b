import { createHash } from 'node:crypto';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import { validateFields } from '../base/validation.js';
import type { BatchLimits, BatchOptions, Items } from '../definitions/batch.js';
import { MAX_ITEMS } from '../definitions/batch.js';
import type { Config } from '../definitions/config.js';
import { findJob } from '../definitions/config.js';
import { checkId } from '../definitions/ids.js';
import type { BatchRequest } from '../journal/batches.js';
import { requirePrice } from '../model/prices.js';
import { prepareRunRequest } from './run-request.js';

const DEFAULT_CONCURRENCY = 10;

const MAX_CONCURRENCY = 500;

const limitFields = z.object({
  concurrency: z.int().positive().max(MAX_CONCURRENCY).optional(),
  maxCostUsd: z.number().positive().optional(),
});

/** Checks every item, and all else that can be checked before a batch starts. */
export async function createBatchRequest(
  config: Config,
  name: string,
  items: Items,
  options: BatchOptions & { id: string },
): Promise<BatchRequest> {
  const { id, concurrency = DEFAULT_CONCURRENCY, maxCostUsd = null } = options;
  await checkBatchLimits(config, name, options);
  const { terms, checked } = await prepareRunRequest(config, name, options);
  // The longest id that an item can get.
  checkId(`${id}/${MAX_ITEMS}`);
  if (!(items instanceof Object && (Symbol.iterator in items || Symbol.asyncIterator in items))) {
    throw new UsageError("A batch's items must be an array, or another iterable of inputs.");
  }

  const inputs: unknown[] = [];
  const hash = createHash('sha256');
  for await (const item of items) {
    if (inputs.length === MAX_ITEMS) throw new UsageError('A batch takes at most 1,000,000 items. Split it.');
    const input = naming(`Item ${inputs.length + 1}`, () => checked(item));
    inputs.push(input);
    hash.update(digest(input));
  }
  return { ...terms, inputs, digest: hash.digest('hex'), concurrency, maxCostUsd };
}

export async function checkBatchLimits(config: Config, job: string, limits: BatchLimits): Promise<void> {
  validateFields('The batch', limitFields, limits);
  if (limits.maxCostUsd !== undefined) await requirePrice(findJob(config, job), config);
}

function naming<Result>(what: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${what}: ${error.message}`) : error;
  }
}
