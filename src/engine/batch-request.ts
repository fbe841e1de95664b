import { createHash } from 'node:crypto';
import { z } from 'zod';
import { UsageError, withPrefix } from '../base/errors.js';
import { digest } from '../base/json.js';
import { validateFields } from '../base/validation.js';
import type { BatchLimits, BatchOptions, Items } from '../definitions/batch.js';
import { MAX_ITEMS } from '../definitions/batch.js';
import type { Config } from '../definitions/config.js';
import { findJob } from '../definitions/config.js';
import { checkId } from '../definitions/ids.js';
import type { BatchRequest } from '../journal/batches.js';
import { requirePrice } from '../model/prices.js';
import { itemId, MAX_ACTIVE_ITEMS } from '../workflows/protocol.js';
import { prepareRunRequest } from './run-request.js';

const DEFAULT_CONCURRENCY = 10;

const limitsSchema = z.object({
  concurrency: z.int().positive().max(MAX_ACTIVE_ITEMS).optional(),
  maxCostUsd: z.number().positive().optional(),
});

/** Validates every item, and everything else that can be validated before a batch starts. */
export async function createBatchRequest(
  config: Config,
  name: string,
  items: Items,
  options: BatchOptions & { id: string },
): Promise<BatchRequest> {
  const { id, concurrency = DEFAULT_CONCURRENCY, maxCostUsd = null } = options;
  await checkBatchLimits(config, name, options);
  const { fields, validateInput } = await prepareRunRequest(config, name, options);
  // This is the longest id that an item can get.
  checkId(itemId(id, MAX_ITEMS));
  if (!(items instanceof Object && (Symbol.iterator in items || Symbol.asyncIterator in items))) {
    throw new UsageError("A batch's items must be an array, or another iterable of inputs.");
  }

  const inputs: unknown[] = [];
  const hash = createHash('sha256');
  for await (const item of items) {
    if (inputs.length === MAX_ITEMS)
      throw new UsageError('A batch can have at most 1,000,000 items. Split it into several batches.');
    try {
      inputs.push(validateInput(item));
    } catch (error) {
      throw withPrefix(`Item ${inputs.length + 1}`, error);
    }
    hash.update(digest(inputs.at(-1)));
  }
  return { ...fields, inputs, digest: hash.digest('hex'), concurrency, maxCostUsd };
}

export async function checkBatchLimits(config: Config, job: string, limits: BatchLimits): Promise<void> {
  validateFields('The batch', limitsSchema, limits);
  if (limits.maxCostUsd !== undefined) await requirePrice(findJob(config, job), config);
}
