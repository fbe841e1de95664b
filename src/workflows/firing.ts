import { defineSearchAttributeKey } from '@temporalio/common';
import { ApplicationFailure, makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import { ptcFire } from './batch-proxies.js';
import { WORKFLOWS } from './protocol.js';

/** Temporal sets it to the time in the schedule, however late the workflow starts. */
const SCHEDULED_TIME = defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME');

/** What a Schedule starts. It writes the firing to the journal, and goes on as that run or batch, under the same id. */
export async function durablePtcFiring(job: string): Promise<never> {
  const { workflowId, typedSearchAttributes } = workflowInfo();
  const asOf = typedSearchAttributes.get(SCHEDULED_TIME);
  if (!asOf) throw ApplicationFailure.nonRetryable('Only a Schedule can start this workflow.', 'UsageError');
  const kind = await ptcFire(workflowId, job, asOf.getTime());
  return makeContinueAsNewFunc({ workflowType: WORKFLOWS[kind] })();
}
