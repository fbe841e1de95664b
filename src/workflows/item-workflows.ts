import { ChildWorkflowFailure, startChild, TerminatedFailure } from '@temporalio/workflow';
import { wakeWorkflow } from './control.js';
import { itemId, RUN_WORKFLOW } from './protocol.js';
import { ptcCheckOn, ptcTerminated } from './proxies.js';

/** How often to check on a running workflow that an earlier execution of the batch started. */
const CHECK_INTERVAL_MS = 10_000;

/**
 * The child workflows of a batch's items. They outlive the execution that started them, so that the batch can
 * continue as new while an item is slow or waits for a person.
 */
export class ItemWorkflows {
  /** The running items that this execution started. Temporal reports the end of these only. */
  readonly #children = new Set<number>();
  /** For each other item, when its workflow was last seen running. */
  readonly #lastSeen = new Map<number, number>();
  readonly #woken = new Set<number>();

  constructor(
    private readonly batchId: string,
    private readonly onEnded: () => void,
  ) {}

  get size(): number {
    return this.#children.size;
  }

  async ensureRunning(items: number[], begun: number[]): Promise<void> {
    // Filtered first, because Temporal takes a stack trace for every promise, also during a replay.
    const unchecked = items.filter(
      (item) => !this.#children.has(item) && Date.now() >= (this.#lastSeen.get(item) ?? 0) + CHECK_INTERVAL_MS,
    );
    await Promise.all(unchecked.map((item) => this.#start(item, begun.includes(item))));
  }

  /** Wakes an item's workflow, once, so that it sees that it must stop. */
  async wake(item: number): Promise<void> {
    if (this.#woken.has(item)) return;
    this.#woken.add(item);
    await wakeWorkflow(itemId(this.batchId, item));
  }

  async #start(item: number, hadWorkflow: boolean): Promise<void> {
    const workflowId = itemId(this.batchId, item);
    if (hadWorkflow && (await ptcCheckOn(workflowId))) {
      this.#lastSeen.set(item, Date.now());
      return;
    }
    try {
      const child = await startChild(RUN_WORKFLOW, { workflowId, parentClosePolicy: 'ABANDON' });
      this.#children.add(item);
      this.#woken.delete(item);
      void this.#watch(item, child.result());
    } catch (error) {
      if (Object(error).name !== 'WorkflowExecutionAlreadyStartedError') throw error;
      this.#lastSeen.set(item, Date.now());
    }
  }

  /** A run journals its own ending, unless somebody terminates its workflow. */
  async #watch(item: number, result: Promise<unknown>): Promise<void> {
    await result.catch(async (error) => {
      if (error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure) {
        await ptcTerminated(itemId(this.batchId, item), 'run');
      }
    });
    this.#children.delete(item);
    this.onEnded();
  }
}
