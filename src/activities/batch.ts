import { Context } from '@temporalio/activity';
import { ignoreWorkflowNotFound } from '../base/errors.js';
import { BATCH_CANCELLED, TERMINATED } from '../definitions/run.js';
import { batchTurn } from '../engine/batch-step.js';
import type { Workshop } from '../engine/context.js';
import { stopBatch } from '../journal/batches.js';
import { stopRun } from '../journal/runs.js';
import type { BatchActivities } from '../workflows/protocol.js';
import { persistently } from './persistently.js';

export function batchActivities(shop: Workshop): BatchActivities {
  const { journal } = shop;
  return {
    ptcBatchTurn: (id) => persistently(batchTurn(shop, id)),
    ptcBatchCancel: (id) => persistently(stopBatch(journal, id, BATCH_CANCELLED)),
    ptcCheckOn: (id) => persistently(checkOn(shop, id)),
    ptcTerminated: (id, kind) => persistently((kind === 'run' ? stopRun : stopBatch)(journal, id, TERMINATED)),
  };
}

async function checkOn({ journal }: Workshop, id: string): Promise<boolean> {
  const execution = await Context.current().client.workflow.getHandle(id).describe().catch(ignoreWorkflowNotFound);
  if (execution?.status.name === 'TERMINATED') await stopRun(journal, id, TERMINATED);
  return execution?.status.name === 'RUNNING';
}
