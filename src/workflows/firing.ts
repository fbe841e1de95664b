import { defineSearchAttributeKey } from '@temporalio/common';
import { ApplicationFailure, makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import { WORKFLOWS } from './protocol.js';
import { ptcFire } from './proxies.js';

/** Temporal sets this to the scheduled time, however late the workflow starts. */
const SCHEDULED_TIME = defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME');

/** Started by a Temporal Schedule. Journals the firing, then continues as a run or batch with the same id. */
export async function durablePtcFiring(job: string): Promise<never> {
  const { workflowId, typedSearchAttributes } = workflowInfo();
  const asOf = typedSearchAttributes.get(SCHEDULED_TIME);
  if (!asOf) throw ApplicationFailure.nonRetryable('Only a Schedule can start this workflow.', 'UsageError');
  const kind = await ptcFire(workflowId, job, asOf.getTime());
  return makeContinueAsNewFunc({ workflowType: WORKFLOWS[kind] })();
}
