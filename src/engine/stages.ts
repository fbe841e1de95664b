import { UsageError } from '../base/errors.js';
import { hasEnded, type Status } from '../definitions/run.js';
import type { StageRequest, StageStatus } from '../definitions/stage.js';
import { readBatchStatus } from '../journal/batch-summaries.js';
import { readStoredBatch, reopenBatch } from '../journal/batches.js';
import { insertOrAttachBatch, insertOrAttachRun } from '../journal/insert-or-attach.js';
import type { Journal } from '../journal/journal.js';
import { readStoredRun, reopenRuns } from '../journal/runs.js';
import { readStatus } from '../journal/summaries.js';
import { createBatchRequest } from './batch-request.js';
import type { Workshop } from './context.js';
import { createRunRequest } from './run-request.js';

/** Writes a new stage to the journal. One that is there already is left alone, or taken up again if it fell short. */
export async function openStage(
  { config, journal }: Workshop,
  stage: StageRequest,
): Promise<{ status: StageStatus; taskQueue: string }> {
  const { id, job, dryRun, concurrency, maxCostUsd } = stage;
  const asOf = stage.asOf === undefined ? undefined : timeOf(stage.asOf);
  // A stage keeps the script that it began with, whatever has become of the file and whatever day it is.
  const begun = await (stage.kind === 'run' ? readStoredRun : readStoredBatch)(journal, id);
  const options = { id, dryRun, asOf, pinned: begun && (false as const) };
  const kept = begun && { pinned: begun.pinned };
  const fellShort = (status: Status | undefined) =>
    status === 'failed' || status === 'cancelled' || (status === 'incomplete' && !stage.acceptIncomplete);

  if (stage.kind === 'run') {
    const order = await createRunRequest(config, job, stage.input, options);
    const found = await insertOrAttachRun(journal, { ...order, ...kept }, asOf);
    if (fellShort(found?.status)) await reopenRuns(journal, [id]);
    return { status: await stageStatus(journal, id), taskQueue: order.taskQueue };
  }
  const order = await createBatchRequest(config, job, stage.items, { ...options, concurrency, maxCostUsd });
  const found = await insertOrAttachBatch(journal, { ...order, ...kept }, asOf);
  if (fellShort(found?.status)) await reopenBatch(journal, id, { concurrency, maxCostUsd });
  return { status: await stageStatus(journal, id), taskQueue: order.taskQueue };
}

export async function stageStatus(journal: Journal, id: string): Promise<StageStatus> {
  const status = (await readStatus(journal, id)) ?? (await readBatchStatus(journal, id)) ?? 'failed';
  return hasEnded(status) ? status : 'running';
}

function timeOf(asOf: string | Date): Date {
  const time = new Date(asOf);
  if (Number.isNaN(time.getTime())) throw new UsageError(`asOf is ${JSON.stringify(asOf)}, which is no time.`);
  return time;
}
