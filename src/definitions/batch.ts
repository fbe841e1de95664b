import { createHash } from 'node:crypto';
import { z } from 'zod';
import { type Config, findJob } from './config.js';
import { UsageError } from './errors.js';
import { checkFields } from './fields.js';
import { digest } from './json.js';
import { checkId } from './names.js';
import { type Order, orderForm, type RunOptions } from './order.js';
import { requirePrice } from './prices.js';
import type { Ending, Run, Status, Usage, WaitingCall } from './run.js';

export const MOST_ITEMS = 1_000_000;
const DEFAULT_CONCURRENCY = 10;
const MOST_CONCURRENCY = 500;

export interface Batch {
  id: string;
  job: string;
  /** `completed` only if every item is. `waiting` when every item that is left waits for a person. */
  status: Status;
  error: string | null;
  dryRun: boolean;
  usage: Usage;
  /** The last four add up to the first. `failed` has the runs that were cancelled; `pending`, those never started. */
  items: { total: number; completed: number; incomplete: number; failed: number; pending: number };
  /** The first hundred calls, of all its items, that wait for a person. */
  waiting: WaitingCall[];
  /** The first hundred items that ended short of completing. */
  failures: { id: string; status: Ending; error: string }[];
  /** In a dry run, the first hundred writes that would have been done. */
  skippedWrites: Run['skippedWrites'];
  /** Counts of items. `msLeft` is null until there is a pace to go by. */
  progress: { running: number; waiting: number; msLeft: number | null } | null;
}

export interface ItemResult<Input = unknown, Output = unknown> {
  input: Input;
  /** The id of the item's run. */
  id: string;
  status: Status | 'pending';
  output: Output | null;
  error: string | null;
}

export interface BatchLimits {
  /** The most runs at work at once. One that waits for a person does not count. The default is 10. */
  concurrency?: number;
  /** No item starts, and the model is not sampled, once the batch has cost this many dollars. */
  maxCostUsd?: number;
}

export type BatchOptions = Omit<RunOptions, 'after' | 'direct'> & BatchLimits;

export type Items<Input = unknown> = Iterable<Input> | AsyncIterable<Input>;

/** What a batch was asked to do. */
export interface BatchOrder extends Omit<Order, 'input' | 'after' | 'direct'> {
  inputs: unknown[];
  /** Of the inputs, in their order. */
  digest: string;
  concurrency: number;
  maxCostUsd: number | null;
}

const limitFields = z.object({
  concurrency: z.int().positive().max(MOST_CONCURRENCY).optional(),
  maxCostUsd: z.number().positive().optional(),
});

export function isBatch(subject: Run | Batch): subject is Batch {
  return 'items' in subject;
}

/** Checks every item, and all else that can be checked before a batch starts. */
export async function batchOrderFor(
  config: Config,
  name: string,
  items: Items,
  options: BatchOptions & { id: string },
): Promise<BatchOrder> {
  const { id, concurrency = DEFAULT_CONCURRENCY, maxCostUsd = null } = options;
  await checkLimits(config, name, options);
  const { terms, checked } = await orderForm(config, name, options);
  // The longest id that an item can get.
  checkId(`${id}/${MOST_ITEMS}`);
  if (!(items instanceof Object && (Symbol.iterator in items || Symbol.asyncIterator in items))) {
    throw new UsageError("A batch's items must be an array, or another iterable of inputs.");
  }

  const inputs: unknown[] = [];
  const hash = createHash('sha256');
  for await (const item of items) {
    if (inputs.length === MOST_ITEMS) throw new UsageError('A batch takes at most 1,000,000 items. Split it.');
    const input = naming(`Item ${inputs.length + 1}`, () => checked(item));
    inputs.push(input);
    hash.update(digest(input));
  }
  return { ...terms, inputs, digest: hash.digest('hex'), concurrency, maxCostUsd };
}

export async function checkLimits(config: Config, job: string, limits: BatchLimits): Promise<void> {
  checkFields('The batch', limitFields, limits);
  if (limits.maxCostUsd !== undefined) await requirePrice(findJob(config, job), config);
}

function naming<Result>(what: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${what}: ${error.message}`) : error;
  }
}
