import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type EndedStep, WAKE_SIGNAL } from './protocol.js';

/**
 * A worker that takes over a workflow has ten seconds to replay its history, on a thread that all its workflows share.
 * Temporal suggests continue-as-new only at four times this many events, which a busy worker cannot replay in time.
 */
const MAX_EVENTS = 1000;

export function isHistoryFull(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_EVENTS;
}

/** Signals another run or batch to read the journal. If that workflow has closed, nothing happens. */
export async function wakeWorkflow(id: string): Promise<void> {
  const handle = getExternalWorkflowHandle(id);
  await handle.signal(WAKE_SIGNAL).catch(() => {});
}

/** Handles the wake signal and cancellation for the workflow of a run or a batch. */
export class WorkflowControl {
  /** Whether the journal may have changed. Set it to false before reading the journal. */
  woken = false;
  #cancelled = false;

  /** A cancellation is only recorded in the journal, because cancelling an activity could interrupt a write. */
  constructor(
    private readonly kind: 'Run' | 'Batch',
    journalCancellation: () => Promise<void>,
  ) {
    setHandler(defineSignal(WAKE_SIGNAL), this.wake);
    CancellationScope.current().cancelRequested.catch(() => {
      this.#cancelled = true;
      return CancellationScope.nonCancellable(journalCancellation).then(this.wake);
    });
  }

  readonly wake = (): void => {
    this.woken = true;
  };

  /** Returns true as soon as the workflow is woken, or false after `ms`. */
  sleep(ms: number): Promise<boolean> {
    return condition(() => this.woken, ms);
  }

  /** Never true after a cancellation, because the new execution would not know that it was cancelled. */
  shouldContinueAsNew(hasOtherReason = false): boolean {
    return (hasOtherReason || isHistoryFull()) && !this.#cancelled;
  }

  /** Runs `work`, and completes, fails or cancels the workflow according to the status that it returns. */
  async run(work: () => Promise<EndedStep['status']>): Promise<string> {
    const status = await CancellationScope.nonCancellable(work);
    const name = `The ${this.kind.toLowerCase()}`;
    if (status === 'cancelled' && this.#cancelled) throw new CancelledFailure(`${name} was cancelled.`);
    if (status !== 'failed') return status;
    throw ApplicationFailure.nonRetryable(`${name} failed. \`durable-ptc status\` says why.`, `${this.kind}Failed`);
  }
}
