import { continueAsNew, setCurrentDetails, workflowInfo } from '@temporalio/workflow';
import { WorkflowControl } from './control.js';
import { describeStep } from './details.js';
import { announceWaiting, runPause } from './pause.js';
import { BACK_OFF, type EndedStep, READ_JOURNAL, type Step } from './protocol.js';
import { ptcCancel, ptcCell, ptcRound, readRunStep, retryRound } from './proxies.js';

/** A run that waits for a person polls the journal in case a signal was lost. The interval doubles each time. */
const POLL_INTERVAL_MS = { min: 5000, max: 3_600_000 };

/**
 * Drives the run that has this workflow's id. The workflow keeps no state: each activity reads the run's state from
 * the journal and returns the next step, so continue-as-new has nothing to pass on.
 */
export function durablePtcRun(): Promise<string> {
  const id = workflowInfo().workflowId;
  const control = new WorkflowControl('Run', () => ptcCancel(id));
  let pollIntervalMs = POLL_INTERVAL_MS.min;

  async function takeStep(step: Exclude<Step, EndedStep>): Promise<Step> {
    switch (step.kind) {
      case READ_JOURNAL:
        control.woken = false;
        return readRunStep(id);
      case 'round':
        // The first attempt is a local activity. Retries are ordinary activities.
        return ptcRound(id).catch(() => retryRound(id));
      case 'cell':
        return ptcCell(id);
      case 'pause':
        await runPause(id, step.lanes);
        return { kind: step.next };
      case BACK_OFF:
        await control.sleep(step.ms);
        return { kind: READ_JOURNAL };
      case 'wait': {
        if (step.announce) await announceWaiting(id);
        const woken = await control.sleep(pollIntervalMs);
        pollIntervalMs = woken ? POLL_INTERVAL_MS.min : Math.min(2 * pollIntervalMs, POLL_INTERVAL_MS.max);
        return { kind: READ_JOURNAL };
      }
    }
  }

  return control.run(async () => {
    for (let step: Step = { kind: 'round' }; ; step = await takeStep(step)) {
      setCurrentDetails(describeStep(step));
      if (step.kind === 'ended') return step.status;
      if (control.shouldContinueAsNew()) await continueAsNew<typeof durablePtcRun>();
    }
  });
}
