import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  defineSignal,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { detailsOf } from './details.js';
import { announce, answerPause } from './pause.js';
import { type Step, WAKE_SIGNAL } from './protocol.js';
import { ptcCancel, ptcCell, ptcReply, ptcReview, ptcRound } from './proxies.js';

/** A waiting run looks now and then for a decision whose signal was lost: often at first, and then less so. */
const LOOK_AGAIN_MS = { first: 5000, most: 3_600_000 };

/**
 * Drives the run whose id is this workflow's. It keeps no state of its own: every activity reads from the journal
 * where the run stands, so a new execution, after continue-as-new or a retry, simply looks again.
 */
export async function durablePtcRun(): Promise<string> {
  const id = workflowInfo().workflowId;
  let patience = LOOK_AGAIN_MS.first;
  let woken = false;
  const wake = () => {
    woken = true;
  };
  setHandler(defineSignal(WAKE_SIGNAL), wake);

  async function take(step: Exclude<Step, { kind: 'ended' }>): Promise<Step> {
    switch (step.kind) {
      case 'review':
        woken = false;
        return ptcReview(id);
      case 'round':
        return ptcRound(id);
      case 'reply':
        return ptcReply(id).catch(() => ({ kind: 'round' }));
      case 'cell':
        return ptcCell(id);
      case 'pause':
        await answerPause(id, step.lanes);
        return { kind: step.next };
      case 'hold':
        await condition(() => woken, step.ms);
        return { kind: 'review' };
      case 'wait':
        if (step.announce) await announce(id);
        patience = (await condition(() => woken, patience))
          ? LOOK_AGAIN_MS.first
          : Math.min(2 * patience, LOOK_AGAIN_MS.most);
        return { kind: 'review' };
    }
  }

  // Cancelling an activity could cut a write short. So a cancellation goes to the journal, and the run winds down.
  let cancelling: Promise<void> | undefined;
  CancellationScope.current().cancelRequested.catch(() => {
    cancelling = CancellationScope.nonCancellable(() => ptcCancel(id)).then(wake);
  });

  const { status } = await CancellationScope.nonCancellable(async () => {
    let step: Step = { kind: 'review' };
    while (step.kind !== 'ended') {
      if (workflowInfo().continueAsNewSuggested && !cancelling) await continueAsNew<typeof durablePtcRun>();
      setCurrentDetails(detailsOf(step));
      step = await take(step);
    }
    setCurrentDetails(detailsOf(step));
    return step;
  });

  if (status === 'cancelled' && cancelling) throw new CancelledFailure('The run was cancelled.');
  if (status === 'failed')
    throw ApplicationFailure.nonRetryable('The run failed. `durable-ptc status` says why.', 'RunFailed');
  return status;
}
