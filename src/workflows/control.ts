import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  defineSignal,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type Step, WAKE_SIGNAL } from './protocol.js';

type Ending = Extract<Step, { kind: 'ended' }>['status'];

/**
 * A worker that takes a workflow over has ten seconds to replay it, on the thread that all its workflows share.
 * Temporal would suggest a new execution only at four times this length, which a busy worker cannot replay in time.
 */
const MOST_EVENTS = 1000;

/** How a run's or a batch's workflow hears of news, of a cancellation, and that its history has grown long. */
export class Vigil {
  /** Whether the journal may have news. Clear it before looking. */
  woken = false;
  #cancelled = false;

  /** Cancelling an activity could cut a write short. So `cancel` tells the journal, and the work winds down. */
  constructor(
    private readonly kind: 'Run' | 'Batch',
    cancel: () => Promise<void>,
  ) {
    setHandler(defineSignal(WAKE_SIGNAL), this.wake);
    CancellationScope.current().cancelRequested.catch(() => {
      this.#cancelled = true;
      return CancellationScope.nonCancellable(cancel).then(this.wake);
    });
  }

  readonly wake = (): void => {
    this.woken = true;
  };

  /** False if the time passed with no news. */
  sleep(ms: number): Promise<boolean> {
    return condition(() => this.woken, ms);
  }

  /** A new execution would not know of a cancellation. */
  isDueToRenew(full = false): boolean {
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    return (full || continueAsNewSuggested || historyLength > MOST_EVENTS) && !this.#cancelled;
  }

  /** Does the work, and closes the workflow as the work ended. */
  async keep(work: () => Promise<Ending>): Promise<Ending> {
    const status = await CancellationScope.nonCancellable(work);
    const subject = `The ${this.kind.toLowerCase()}`;
    if (status === 'cancelled' && this.#cancelled) throw new CancelledFailure(`${subject} was cancelled.`);
    if (status !== 'failed') return status;
    throw ApplicationFailure.nonRetryable(`${subject} failed. \`durable-ptc status\` says why.`, `${this.kind}Failed`);
  }
}
