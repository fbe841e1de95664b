import { ChildWorkflowFailure, getExternalWorkflowHandle, startChild, TerminatedFailure } from '@temporalio/workflow';
import { ptcTerminated } from './batch-proxies.js';
import { RUN_WORKFLOW, WAKE_SIGNAL } from './protocol.js';

/** How long a run that was found at work is trusted to stay so. */
const TRUST_MS = 10_000;

/**
 * A batch's runs, as child workflows. They outlive the execution that started them, so that the batch can continue
 * as new while one of them is slow or waits for a person.
 */
export class Children {
  /** The items whose end this execution will hear of. */
  readonly #own = new Set<number>();
  /** When each of the others was last found at work. */
  readonly #found = new Map<number, number>();
  readonly #woken = new Set<number>();

  constructor(
    private readonly batch: string,
    private readonly onEnded: () => void,
  ) {}

  get size(): number {
    return this.#own.size;
  }

  /** Sees to it that the item's run has a workflow. */
  async keepAtWork(item: number): Promise<void> {
    if (this.#own.has(item) || Date.now() < (this.#found.get(item) ?? 0) + TRUST_MS) return;
    const workflowId = this.#idOf(item);
    try {
      const child = await startChild(RUN_WORKFLOW, { workflowId, parentClosePolicy: 'ABANDON' });
      this.#own.add(item);
      this.#woken.delete(item);
      void this.#watch(item, child.result());
    } catch (error) {
      if (Object(error).name !== 'WorkflowExecutionAlreadyStartedError') throw error;
      this.#found.set(item, Date.now());
    }
  }

  /** Tells a run that may be asleep that it must stop. One that has just closed cannot be told, and need not be. */
  async wake(item: number): Promise<void> {
    if (this.#woken.has(item)) return;
    this.#woken.add(item);
    const run = getExternalWorkflowHandle(this.#idOf(item));
    await run.signal(WAKE_SIGNAL).catch(() => {});
  }

  /** How a run ended is in the journal, unless somebody terminated its workflow. */
  async #watch(item: number, result: Promise<unknown>): Promise<void> {
    await result.catch(async (error) => {
      if (error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure) {
        await ptcTerminated(this.#idOf(item), 'run');
      }
    });
    this.#own.delete(item);
    this.onEnded();
  }

  #idOf(item: number): string {
    return `${this.batch}/${item}`;
  }
}
