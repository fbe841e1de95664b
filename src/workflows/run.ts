import { continueAsNew, setCurrentDetails, workflowInfo } from '@temporalio/workflow';
import { Vigil } from './control.js';
import { detailsOf } from './details.js';
import { announce, answerPause } from './pause.js';
import type { Step } from './protocol.js';
import { ptcCancel, ptcCell, ptcReview, ptcRound, ptcRoundAgain } from './proxies.js';

/** A waiting run looks now and then for a decision whose signal was lost: often at first, and then less so. */
const LOOK_AGAIN_MS = { first: 5000, most: 3_600_000 };

/**
 * Drives the run whose id is this workflow's. It keeps no state of its own: every activity reads from the journal
 * where the run stands, so a new execution, after continue-as-new or a retry, simply looks again.
 */
export function durablePtcRun(): Promise<string> {
  const id = workflowInfo().workflowId;
  const vigil = new Vigil('Run', () => ptcCancel(id));
  let patience = LOOK_AGAIN_MS.first;

  async function take(step: Exclude<Step, { kind: 'ended' }>): Promise<Step> {
    switch (step.kind) {
      case 'review':
        vigil.woken = false;
        return ptcReview(id);
      case 'round':
        return ptcRound(id).catch(() => ptcRoundAgain(id));
      case 'cell':
        return ptcCell(id);
      case 'pause':
        await answerPause(id, step.lanes);
        return { kind: step.next };
      case 'hold':
        await vigil.sleep(step.ms);
        return { kind: 'review' };
      case 'wait':
        if (step.announce) await announce(id);
        patience = (await vigil.sleep(patience)) ? LOOK_AGAIN_MS.first : Math.min(2 * patience, LOOK_AGAIN_MS.most);
        return { kind: 'review' };
    }
  }

  return vigil.keep(async () => {
    for (let step: Step = { kind: 'round' }; ; step = await take(step)) {
      setCurrentDetails(detailsOf(step));
      if (step.kind === 'ended') return step.status;
      if (vigil.isDueToRenew()) await continueAsNew<typeof durablePtcRun>();
    }
  });
}
