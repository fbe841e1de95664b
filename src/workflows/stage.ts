import {
  ApplicationFailure,
  CancellationScope,
  ChildWorkflowFailure,
  executeChild,
  proxyActivities,
  sleep,
  TerminatedFailure,
} from '@temporalio/workflow';
import type { StageActivities, StageOrder } from '../definitions/stage.js';
import { type BatchActivities, WORKFLOWS } from './protocol.js';
import { retry } from './proxies.js';

/** For a stage whose workflow is at work under another parent, or none. */
const LOOK_AGAIN_MS = { first: 500, most: 600_000 };

export function stageActivities(taskQueue: string | undefined) {
  return proxyActivities<StageActivities & BatchActivities>({ startToCloseTimeout: '10m', retry, taskQueue });
}

/** Starts a stage, takes it up again or finds it done, and sees it to its end. Throws unless that end will do. */
export async function passStage(order: StageOrder, activities: ReturnType<typeof stageActivities>): Promise<void> {
  const { id, kind, acceptIncomplete } = order;
  let { status, taskQueue } = await activities.ptcOpenStage(order);

  for (let patience = LOOK_AGAIN_MS.first; status === 'running'; status = await activities.ptcStageStatus(id)) {
    try {
      // Asked to cancel, and not terminated with its parent, so that started writes finish.
      await executeChild(WORKFLOWS[kind], { workflowId: id, taskQueue, parentClosePolicy: 'REQUEST_CANCEL' });
    } catch (error) {
      if (CancellationScope.current().consideredCancelled) throw error;
      if (error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure) {
        await activities.ptcTerminated(id, kind);
      } else if (Object(error).name === 'WorkflowExecutionAlreadyStartedError') {
        await sleep(patience);
        patience = Math.min(2 * patience, LOOK_AGAIN_MS.most);
      } else if (!(error instanceof ChildWorkflowFailure)) throw error;
    }
  }

  if (status === 'completed' || (status === 'incomplete' && acceptIncomplete)) return;
  throw ApplicationFailure.create({
    type: 'StageFailed',
    message: `Stage "${id}" ended as ${status}. \`durable-ptc status\` with that id says why.`,
    details: [{ id, status }],
    // Somebody wanted it to stop, so a retry policy must not start it again.
    nonRetryable: status === 'cancelled',
  });
}
