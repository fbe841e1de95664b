// Calls a schedule's `input` or `items`, which is the user's code.

import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ServiceError, UsageError } from '../base/errors.js';
import { runWithTimeout } from '../base/timeout.js';
import { backoffMs } from '../calls/backoff.js';
import { scheduleOf } from '../definitions/schedule.js';
import { fillBatch, readStoredBatch, stopBatch } from '../journal/batches.js';
import { readDueTime, setScheduledInput } from '../journal/firings.js';
import { createBatchRequest } from './batch-request.js';
import type { Workshop } from './context.js';
import { createRunRequest } from './run-request.js';
import { whyNot } from './user-hooks.js';

const ATTEMPTS = 3;
const TIMEOUT_MS = { input: 120_000, items: 1_800_000 };

/** Gives a scheduled run its input, if it has none yet. What this throws fails the run. */
export async function supplyInput(shop: Workshop, id: string, job: string, signal: AbortSignal): Promise<void> {
  const asOf = await readDueTime(shop.journal, id);
  if (!asOf) return;
  const { input, items, pinned } = scheduleOf(shop.config, job);
  if (items) throw new UsageError(`The schedule of job "${job}" has \`items\` now, so it has no input for this run.`);
  const order = async () => {
    const given = typeof input === 'function' ? await input({ asOf }) : input;
    return createRunRequest(shop.config, job, given, { id, pinned, asOf });
  };
  await setScheduledInput(shop.journal, await insist(shop, 'input', order, signal));
}

/** Gives a scheduled batch its items, or fails it. */
export async function supplyItems(shop: Workshop, id: string, signal: AbortSignal): Promise<void> {
  const { config, journal } = shop;
  const batch = await readStoredBatch(journal, id);
  if (batch?.digest !== null) return;
  const { job, asOf } = batch;
  try {
    const { items, pinned, concurrency, maxCostUsd } = scheduleOf(config, job);
    if (!items) throw new UsageError(`The schedule of job "${job}" no longer has \`items\`.`);
    const options = { id, pinned, asOf, concurrency, maxCostUsd };
    const list = async () => createBatchRequest(config, job, await items({ asOf }), options);
    await fillBatch(journal, await insist(shop, 'items', list, signal));
  } catch (error) {
    if (signal.aborted || error instanceof ServiceError) throw error;
    await stopBatch(journal, id, { status: 'failed', error: messageOf(error) });
  }
}

async function insist<Value>(
  { config }: Workshop,
  field: 'input' | 'items',
  work: () => Promise<Value>,
  signal: AbortSignal,
): Promise<Value> {
  for (let attempts = 1; ; attempts++) {
    const tried = await runWithTimeout(TIMEOUT_MS[field], work, signal);
    if (tried.kind === 'returned') return tried.value;
    if (attempts === ATTEMPTS || (tried.kind === 'threw' && tried.error instanceof UsageError)) {
      throw whyNot(`The schedule's \`${field}\``, tried, TIMEOUT_MS[field]);
    }
    await sleep(backoffMs(config, attempts), undefined, { signal });
  }
}
