import { continueAsNew, workflowInfo } from '@temporalio/workflow';
import { WorkflowControl } from './control.js';
import { ItemWorkflows } from './item-workflows.js';
import { MAX_ACTIVE_ITEMS } from './protocol.js';
import { ptcItems as loadItems, ptcBatchCancel, readBatchStep } from './proxies.js';

/** A batch is not signalled when an item starts to wait for a person, so it polls, backing off while idle. */
const POLL_INTERVAL_MS = { min: 1000, max: 60_000 };
/** Temporal limits a workflow to 2,000 open children. This leaves room for the children that the next step starts. */
const MAX_CHILDREN = 2000 - 2 * MAX_ACTIVE_ITEMS;

/**
 * Drives the batch that has this workflow's id. At each step the journal says which items should be running, and the
 * workflow starts a child workflow for each such item that has no workflow yet.
 */
export function durablePtcBatch(): Promise<string> {
  const id = workflowInfo().workflowId;
  const control = new WorkflowControl('Batch', () => ptcBatchCancel(id));
  const children = new ItemWorkflows(id, control.wake);

  return control.run(async () => {
    for (let pollIntervalMs = POLL_INTERVAL_MS.min; ; ) {
      if (control.shouldContinueAsNew(children.size >= MAX_CHILDREN)) await continueAsNew<typeof durablePtcBatch>();
      control.woken = false;
      const step = await readBatchStep(id);
      if (step.kind === 'items') {
        await loadItems(id);
        continue;
      }
      if (step.kind === 'ended') {
        // Somebody may have retried the batch since the journal was read.
        if (control.woken) continue;
        return step.status;
      }
      const { items, begun: startedEarlier } = step;
      await children.ensureRunning(items, startedEarlier);
      await Promise.all(step.stopping.map((item) => children.wake(item)));
      if (items.length > 0) pollIntervalMs = POLL_INTERVAL_MS.min;
      if (!control.woken) await control.sleep(pollIntervalMs);
      pollIntervalMs = Math.min(2 * pollIntervalMs, POLL_INTERVAL_MS.max);
    }
  });
}
