import { UsageError } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';
import type { StageActivities } from '../definitions/stage.js';
import type { Workshop } from '../engine/context.js';
import { openStage, stageStatus } from '../engine/stages.js';
import { readBatch, readResults } from '../journal/batch-summaries.js';
import { readRun } from '../journal/summaries.js';
import { persistently } from './persistently.js';

/** Temporal refuses a payload of over 2 MiB. */
const MOST_BYTES = 2_000_000;

/** These hand a stage's answer to the user's workflow, and so to its history. Error text stays in the journal. */
export function stageActivities(shop: Workshop): StageActivities {
  const { journal } = shop;

  async function runStage(id: string) {
    const { status, text, output, usage } = (await readRun(journal, id)) ?? purged(id);
    return fitting(id, { id, status, text, output, usage });
  }

  async function batchStage(id: string) {
    const { status, items, usage } = (await readBatch(journal, id)) ?? purged(id);
    return { id, status, items, usage };
  }

  async function stageItems(batch: string, after: number) {
    const page = await readResults(journal, batch, after);
    return fitting(
      batch,
      page.map(({ item, id, status, output }) => ({ item, id, status, output })),
    );
  }

  return {
    ptcOpenStage: (order) => persistently(openStage(shop, order)),
    ptcStageStatus: (id) => persistently(stageStatus(journal, id)),
    ptcRunStage: (id) => persistently(runStage(id)),
    ptcBatchStage: (id) => persistently(batchStage(id)),
    ptcStageItems: (id, after) => persistently(stageItems(id, after)),
  };
}

function fitting<Answer>(id: string, answer: Answer): Answer {
  if (Buffer.byteLength(JSON.stringify(answer)) <= MOST_BYTES) return answer;
  throw new UsageError(
    `An answer of stage "${id}" is over ${formatBytes(MOST_BYTES)}, which Temporal cannot hand to a workflow. Have the job store it, and return a reference.`,
  );
}

function purged(id: string): never {
  throw new UsageError(`Stage "${id}" is no longer in the journal.`);
}
