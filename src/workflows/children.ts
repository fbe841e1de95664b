import { ChildWorkflowFailure, startChild, TerminatedFailure } from '@temporalio/workflow';
import { ptcCheckOn, ptcTerminated } from './batch-proxies.js';
import { RUN_WORKFLOW } from './protocol.js';
import { wake } from './wake.js';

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

  /** Sees to it that each item's run has a workflow. */
  async keepAtWork(items: number[], begun: number[]): Promise<void> {
    // Temporal takes a stack trace for every promise, in a replay too, so none is made for an item that is seen to.
    const unseen = items.filter(
      (item) => !this.#own.has(item) && Date.now() >= (this.#found.get(item) ?? 0) + TRUST_MS,
    );
    await Promise.all(unseen.map((item) => this.#start(item, begun.includes(item))));
  }

  async #start(item: number, begun: boolean): Promise<void> {
    const workflowId = this.#idOf(item);
    // An earlier execution's child tells this one nothing, not even that it was terminated.
    if (begun && (await ptcCheckOn(workflowId))) {
      this.#found.set(item, Date.now());
      return;
    }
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

  /** Tells a run that may be asleep that it must stop. */
  async wake(item: number): Promise<void> {
    if (this.#woken.has(item)) return;
    this.#woken.add(item);
    await wake(this.#idOf(item));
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
