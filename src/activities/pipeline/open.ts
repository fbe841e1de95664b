import { batchOrderFor } from '../../definitions/batch.js';
import { UsageError } from '../../definitions/errors.js';
import { orderFor } from '../../definitions/order.js';
import { hasEnded, type Status } from '../../definitions/run.js';
import type { StageOrder, StageStatus } from '../../definitions/stage.js';
import { readBatchStatus } from '../../journal/batch-summaries.js';
import { readBatchOrder, reopenBatch } from '../../journal/batches.js';
import type { Journal } from '../../journal/journal.js';
import { placeBatch, placeRun } from '../../journal/place.js';
import { readOrder, reopenRuns } from '../../journal/runs.js';
import { readStatus } from '../../journal/summaries.js';
import type { Workshop } from '../workshop.js';

/** Writes a new stage to the journal. One that is there already is left alone, or taken up again if it fell short. */
export async function openStage(
  { config, journal }: Workshop,
  stage: StageOrder,
): Promise<{ status: StageStatus; taskQueue: string }> {
  const { id, job, dryRun, concurrency, maxCostUsd } = stage;
  const asOf = stage.asOf === undefined ? undefined : timeOf(stage.asOf);
  // A stage keeps the script that it began with, whatever has become of the file and whatever day it is.
  const begun = await (stage.kind === 'run' ? readOrder : readBatchOrder)(journal, id);
  const options = { id, dryRun, asOf, pinned: begun && (false as const) };
  const kept = begun && { pinned: begun.pinned };
  const fellShort = (status: Status | undefined) =>
    status === 'failed' || status === 'cancelled' || (status === 'incomplete' && !stage.acceptIncomplete);

  if (stage.kind === 'run') {
    const order = await orderFor(config, job, stage.input, options);
    const found = await placeRun(journal, { ...order, ...kept }, asOf);
    if (fellShort(found?.status)) await reopenRuns(journal, [id]);
    return { status: await stageStatus(journal, id), taskQueue: order.taskQueue };
  }
  const order = await batchOrderFor(config, job, stage.items, { ...options, concurrency, maxCostUsd });
  const found = await placeBatch(journal, { ...order, ...kept }, asOf);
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
