import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ServiceError, UsageError } from '../base/errors.js';
import { runWithTimeout } from '../base/timeout.js';
import { retryDelayMs } from '../calls/retries.js';
import { requireSchedule } from '../definitions/schedule.js';
import { addBatchItems, readStoredBatch, stopBatch } from '../journal/batches.js';
import { readScheduledTime, setScheduledInput } from '../journal/firings.js';
import { createBatchRequest } from './batch-request.js';
import type { WorkerContext } from './context.js';
import { createRunRequest } from './run-request.js';
import { userHookError } from './user-hooks.js';

const MAX_ATTEMPTS = 3;
const TIMEOUT_MS = { input: 120_000, items: 1_800_000 };

/** Gets a scheduled run's input from the schedule, unless the run has its input already. An error fails the run. */
export async function resolveScheduleInput(context: WorkerContext, id: string, job: string): Promise<void> {
  const { config, journal } = context;
  const asOf = await readScheduledTime(journal, id);
  if (!asOf) return;
  const { input, items, pinned } = requireSchedule(config, job);
  if (items) throw new UsageError(`The schedule of job "${job}" has \`items\` now, so it has no input for this run.`);
  const createRequest = async () =>
    createRunRequest(config, job, typeof input === 'function' ? await input({ asOf }) : input, { id, pinned, asOf });
  await setScheduledInput(journal, await callWithRetries(context, 'input', createRequest));
}

/** Gets a scheduled batch's items from the schedule. An error fails the batch. */
export async function resolveScheduleItems(context: WorkerContext, id: string): Promise<void> {
  const { config, journal } = context;
  const batch = await readStoredBatch(journal, id);
  if (batch?.digest !== null) return;
  const { job, asOf } = batch;
  try {
    const { items, pinned, concurrency, maxCostUsd } = requireSchedule(config, job);
    if (!items) throw new UsageError(`The schedule of job "${job}" no longer has \`items\`.`);
    const options = { id, pinned, asOf, concurrency, maxCostUsd };
    const createRequest = async () => createBatchRequest(config, job, await items({ asOf }), options);
    await addBatchItems(journal, await callWithRetries(context, 'items', createRequest));
  } catch (error) {
    if (context.signal.aborted || error instanceof ServiceError) throw error;
    await stopBatch(journal, id, { status: 'failed', error: messageOf(error) });
  }
}

async function callWithRetries<Value>(
  { config, signal }: WorkerContext,
  field: 'input' | 'items',
  call: () => Promise<Value>,
): Promise<Value> {
  for (let attempt = 1; ; attempt++) {
    const result = await runWithTimeout(TIMEOUT_MS[field], call, signal);
    if (result.kind === 'returned') return result.value;
    if (attempt === MAX_ATTEMPTS || (result.kind === 'threw' && result.error instanceof UsageError)) {
      throw userHookError(`The schedule's \`${field}\``, result, TIMEOUT_MS[field]);
    }
    await sleep(retryDelayMs(config, attempt), undefined, { signal });
  }
}
