import { Context } from '@temporalio/activity';
import { ifMissing } from '../../definitions/errors.js';
import { BATCH_CANCELLED, TERMINATED } from '../../definitions/run.js';
import { stopBatch } from '../../journal/batches.js';
import { stopRun } from '../../journal/runs.js';
import type { BatchActivities } from '../../workflows/protocol.js';
import { persistently } from '../persistently.js';
import type { Workshop } from '../workshop.js';
import { batchTurn } from './turn.js';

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
  const execution = await Context.current().client.workflow.getHandle(id).describe().catch(ifMissing);
  if (execution?.status.name === 'TERMINATED') await stopRun(journal, id, TERMINATED);
  return execution?.status.name === 'RUNNING';
}
