import {
  ApplicationFailure,
  CancellationScope,
  ChildWorkflowFailure,
  executeChild,
  proxyActivities,
  sleep,
  TerminatedFailure,
} from '@temporalio/workflow';
import type { StageActivities, StageRequest, StageStatus } from '../definitions/stage.js';
import { type BatchActivities, type RunActivities, WORKFLOWS } from './protocol.js';
import { retry } from './proxies.js';
import { wake } from './wake.js';

/** For a stage whose workflow is at work under another parent, or none. */
const LOOK_AGAIN_MS = { first: 500, most: 600_000 };

export function stageActivities(taskQueue: string | undefined) {
  type Used = StageActivities & BatchActivities & Pick<RunActivities, 'ptcCancel'>;
  return proxyActivities<Used>({ startToCloseTimeout: '10m', retry, taskQueue });
}
type Activities = ReturnType<typeof stageActivities>;

/** Starts a stage, takes it up again or finds it done, and sees it to its end. Throws unless that end will do. */
export async function passStage(order: StageRequest, activities: Activities): Promise<void> {
  const { id, kind, acceptIncomplete } = order;
  const scope = CancellationScope.current();
  if (scope.consideredCancelled) await scope.cancelRequested;
  // Waited for even after a cancellation, or it would write a stage that nobody stops.
  const opened = await CancellationScope.nonCancellable(() => activities.ptcOpenStage(order));

  const status = await seeThrough(order, opened, activities).catch(async (error) => {
    if (!scope.consideredCancelled) throw error;
    // Temporal has told only a child of ours. The stage may have no workflow yet, or one that `retry` started.
    await CancellationScope.nonCancellable(async () => {
      await (kind === 'run' ? activities.ptcCancel(id) : activities.ptcBatchCancel(id));
      await wake(id);
      await seeThrough(order, { ...opened, status: await activities.ptcStageStatus(id) }, activities);
    });
    throw error;
  });

  if (status === 'completed' || (status === 'incomplete' && acceptIncomplete)) return;
  throw ApplicationFailure.create({
    type: 'StageFailed',
    message: `Stage "${id}" ended as ${status}. \`durable-ptc status\` with that id says why.`,
    details: [{ id, status }],
    // Somebody wanted it to stop, so a retry policy must not start it again.
    nonRetryable: status === 'cancelled',
  });
}

async function seeThrough(
  { id, kind }: StageRequest,
  { status, taskQueue }: { status: StageStatus; taskQueue: string },
  activities: Activities,
): Promise<StageStatus> {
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
  return status;
}
