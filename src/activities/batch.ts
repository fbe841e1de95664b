import { Context } from '@temporalio/activity';
import { ignoreWorkflowNotFound } from '../base/errors.js';
import { BATCH_CANCELLED, TERMINATED } from '../definitions/run.js';
import { advanceBatch } from '../engine/batch-step.js';
import { stopBatch } from '../journal/batches.js';
import type { Journal } from '../journal/journal.js';
import { stopRun } from '../journal/runs.js';
import type { BatchActivities } from '../workflows/protocol.js';
import { retryUnlessUsageError } from './errors.js';

export function batchActivities(journal: Journal): BatchActivities {
  return {
    ptcBatchTurn: (id) => retryUnlessUsageError(advanceBatch(journal, id)),
    ptcBatchCancel: (id) => retryUnlessUsageError(stopBatch(journal, id, BATCH_CANCELLED)),
    ptcCheckOn: (id) => retryUnlessUsageError(checkRunWorkflow(journal, id)),
    ptcTerminated: (id, kind) => retryUnlessUsageError((kind === 'run' ? stopRun : stopBatch)(journal, id, TERMINATED)),
  };
}

/** Returns whether the run's workflow is running. If the workflow was terminated, this also fails the run. */
async function checkRunWorkflow(journal: Journal, id: string): Promise<boolean> {
  const execution = await Context.current().client.workflow.getHandle(id).describe().catch(ignoreWorkflowNotFound);
  if (execution?.status.name === 'TERMINATED') await stopRun(journal, id, TERMINATED);
  return execution?.status.name === 'RUNNING';
}
