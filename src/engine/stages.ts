import { UsageError } from '../base/errors.js';
import { taskQueueOf } from '../definitions/config.js';
import type { Status } from '../definitions/run.js';
import { hasEnded } from '../definitions/run.js';
import type { StageRequest, StageStatus } from '../definitions/stage.js';
import { readBatchStatus } from '../journal/batch-summaries.js';
import { readStoredBatch, reopenBatch } from '../journal/batches.js';
import { insertOrAttachBatch, insertOrAttachRun } from '../journal/insert-or-attach.js';
import type { Journal } from '../journal/journal.js';
import { readStoredRun, reopenRuns } from '../journal/runs.js';
import { readStatus } from '../journal/summaries.js';
import { createBatchRequest } from './batch-request.js';
import type { WorkerContext } from './context.js';
import { createRunRequest } from './run-request.js';

/** Journals a new stage of a pipeline. If the stage exists and did not succeed, it is retried. */
export async function openStage(
  { config, journal }: Pick<WorkerContext, 'config' | 'journal'>,
  stage: StageRequest,
): Promise<{ status: StageStatus; taskQueue: string }> {
  const { id, job, dryRun, concurrency, maxCostUsd } = stage;
  const asOf = stage.asOf === undefined ? undefined : parseAsOf(stage.asOf);
  // An existing stage keeps its pinned script, even if the file has changed or the script's guard would now refuse it.
  const stored = await (stage.kind === 'run' ? readStoredRun : readStoredBatch)(journal, id);
  const options = { id, dryRun, asOf, pinned: stored && (false as const) };
  const storedScript = stored && { pinned: stored.pinned };
  const needsRetry = (status: Status | undefined) =>
    status === 'failed' || status === 'cancelled' || (status === 'incomplete' && !stage.acceptIncomplete);

  if (stage.kind === 'run') {
    const request = await createRunRequest(config, job, stage.input, options);
    const existing = await insertOrAttachRun(journal, { ...request, ...storedScript }, asOf);
    if (needsRetry(existing?.status)) await reopenRuns(journal, [id]);
  } else {
    const request = await createBatchRequest(config, job, stage.items, { ...options, concurrency, maxCostUsd });
    const existing = await insertOrAttachBatch(journal, { ...request, ...storedScript }, asOf);
    if (needsRetry(existing?.status)) await reopenBatch(journal, id, { concurrency, maxCostUsd });
  }
  return { status: await readStageStatus(journal, id), taskQueue: taskQueueOf(config) };
}

export async function readStageStatus(journal: Journal, id: string): Promise<StageStatus> {
  const status = (await readStatus(journal, id)) ?? (await readBatchStatus(journal, id)) ?? 'failed';
  return hasEnded(status) ? status : 'running';
}

function parseAsOf(asOf: string | Date): Date {
  const time = new Date(asOf);
  if (Number.isNaN(time.getTime())) throw new UsageError(`asOf is ${JSON.stringify(asOf)}, which is not a valid time.`);
  return time;
}
