import { continueAsNew, workflowInfo } from '@temporalio/workflow';
import { ptcBatchCancel, ptcBatchTurn, ptcItems } from './batch-proxies.js';
import { Children } from './children.js';
import { Vigil } from './control.js';
import { MOST_ACTIVE_ITEMS } from './protocol.js';

/** Nothing tells a batch that a run has begun to wait for a person, so it looks: less often while none is at work. */
const LOOK_AGAIN_MS = { first: 1000, most: 60_000 };

/** Temporal allows an execution 2,000 open children, and a turn may add its fill. */
const MOST_CHILDREN = 2000 - 2 * MOST_ACTIVE_ITEMS;

/**
 * Drives the batch whose id is this workflow's. Like a run, it keeps no state that matters: at each turn the journal
 * says which items should be at work, and it gives each of them a child workflow.
 */
export function durablePtcBatch(): Promise<string> {
  const id = workflowInfo().workflowId;
  const vigil = new Vigil('Batch', () => ptcBatchCancel(id));
  const children = new Children(id, vigil.wake);

  return vigil.keep(async () => {
    for (let patience = LOOK_AGAIN_MS.first; ; ) {
      if (vigil.isDueToRenew(children.size >= MOST_CHILDREN)) await continueAsNew<typeof durablePtcBatch>();
      vigil.woken = false;
      const step = await ptcBatchTurn(id);
      if (step.kind === 'items') {
        await ptcItems(id);
        continue;
      }
      if (step.kind === 'ended') {
        // A retry may have come in since the journal was read.
        if (vigil.woken) continue;
        return step.status;
      }
      await children.keepAtWork(step.items, step.begun);
      await Promise.all(step.stopping.map((item) => children.wake(item)));
      if (step.items.length > 0) patience = LOOK_AGAIN_MS.first;
      if (!vigil.woken) await vigil.sleep(patience);
      patience = Math.min(2 * patience, LOOK_AGAIN_MS.most);
    }
  });
}
