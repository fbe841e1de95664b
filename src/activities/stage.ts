import { UsageError } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';
import type { StageActivities } from '../definitions/stage.js';
import { openStage, readStageStatus } from '../engine/stages.js';
import { readBatch, readResults } from '../journal/batch-summaries.js';
import { readRun } from '../journal/summaries.js';
import { retryUnlessUsageError } from './errors.js';
import type { SharedContext } from './run-activity.js';

/** Temporal refuses a payload of over 2 MiB. */
const MAX_PAYLOAD_BYTES = 2_000_000;

/** The activities of a pipeline. A stage's output is stored in the pipeline's history, but its error text is not. */
export function stageActivities(shared: SharedContext): StageActivities {
  const { journal } = shared;

  async function readRunStage(id: string) {
    const { status, text, output, usage } = (await readRun(journal, id)) ?? throwPurged(id);
    return checkPayloadSize(id, { id, status, text, output, usage });
  }

  async function readBatchStage(id: string) {
    const { status, items, usage } = (await readBatch(journal, id)) ?? throwPurged(id);
    return { id, status, items, usage };
  }

  async function readStageItems(batchId: string, after: number) {
    const page = await readResults(journal, batchId, after);
    const items = page.map(({ item, id, status, output }) => ({ item, id, status, output }));
    return checkPayloadSize(batchId, items);
  }

  return {
    ptcOpenStage: (request) => retryUnlessUsageError(openStage(shared, request)),
    ptcStageStatus: (id) => retryUnlessUsageError(readStageStatus(journal, id)),
    ptcRunStage: (id) => retryUnlessUsageError(readRunStage(id)),
    ptcBatchStage: (id) => retryUnlessUsageError(readBatchStage(id)),
    ptcStageItems: (id, after) => retryUnlessUsageError(readStageItems(id, after)),
  };
}

function checkPayloadSize<Payload>(id: string, payload: Payload): Payload {
  if (Buffer.byteLength(JSON.stringify(payload)) <= MAX_PAYLOAD_BYTES) return payload;
  throw new UsageError(
    `The output of stage "${id}" is over ${formatBytes(MAX_PAYLOAD_BYTES)}, which Temporal cannot pass to a workflow. Have the job store it, and return a reference.`,
  );
}

function throwPurged(id: string): never {
  throw new UsageError(`Stage "${id}" is no longer in the journal.`);
}
