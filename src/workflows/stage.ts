import {
  ApplicationFailure,
  CancellationScope,
  ChildWorkflowFailure,
  executeChild,
  sleep,
  TerminatedFailure,
} from '@temporalio/workflow';
import type { StageRequest, StageStatus } from '../definitions/stage.js';
import { wakeWorkflow } from './control.js';
import { WORKFLOWS } from './protocol.js';
import type { PipelineActivities } from './proxies.js';

/** How often to poll a stage whose workflow is already running, and so cannot be a child of this one. */
const POLL_INTERVAL_MS = { min: 500, max: 600_000 };

/** Starts or retries a stage, unless it has already completed, and waits for it to end. Throws unless it succeeds. */
export async function runStage(request: StageRequest, activities: PipelineActivities): Promise<void> {
  const { id, kind, acceptIncomplete } = request;
  const scope = CancellationScope.current();
  if (scope.consideredCancelled) await scope.cancelRequested;
  // Awaited even after a cancellation. Otherwise the activity could journal a stage that nothing then stops.
  const opened = await CancellationScope.nonCancellable(() => activities.ptcOpenStage(request));

  const status = await waitForStage(request, opened, activities).catch(async (error) => {
    if (!scope.consideredCancelled) throw error;
    // Temporal cancels only child workflows. The stage may have no workflow yet, or one from `durable-ptc retry`.
    await CancellationScope.nonCancellable(async () => {
      await (kind === 'run' ? activities.ptcCancel(id) : activities.ptcBatchCancel(id));
      await wakeWorkflow(id);
      await waitForStage(request, { ...opened, status: await activities.ptcStageStatus(id) }, activities);
    });
    throw error;
  });

  if (status === 'completed' || (status === 'incomplete' && acceptIncomplete)) return;
  throw ApplicationFailure.create({
    type: 'StageFailed',
    message: `Stage "${id}" ended as ${status}. \`durable-ptc status\` with that id says why.`,
    details: [{ id, status }],
    // A retry policy must not restart a stage that somebody has cancelled.
    nonRetryable: status === 'cancelled',
  });
}

async function waitForStage(
  { id, kind }: StageRequest,
  { status, taskQueue }: { status: StageStatus; taskQueue: string },
  activities: PipelineActivities,
): Promise<StageStatus> {
  for (let pollIntervalMs = POLL_INTERVAL_MS.min; status === 'running'; status = await activities.ptcStageStatus(id)) {
    try {
      // If the parent closes, the child is cancelled and not terminated, so that its started writes finish.
      await executeChild(WORKFLOWS[kind], { workflowId: id, taskQueue, parentClosePolicy: 'REQUEST_CANCEL' });
    } catch (error) {
      if (CancellationScope.current().consideredCancelled) throw error;
      if (error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure) {
        await activities.ptcTerminated(id, kind);
      } else if (Object(error).name === 'WorkflowExecutionAlreadyStartedError') {
        await sleep(pollIntervalMs);
        pollIntervalMs = Math.min(2 * pollIntervalMs, POLL_INTERVAL_MS.max);
      } else if (!(error instanceof ChildWorkflowFailure)) throw error;
    }
  }
  return status;
}
