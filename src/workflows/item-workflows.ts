import { ChildWorkflowFailure, startChild, TerminatedFailure } from '@temporalio/workflow';
import { wakeWorkflow } from './control.js';
import { itemId, RUN_WORKFLOW } from './protocol.js';
import { checkRunWorkflow, ptcTerminated } from './proxies.js';

/** How often to poll an item's workflow that was started by an earlier execution of the batch's workflow. */
const CHECK_INTERVAL_MS = 10_000;

/**
 * The child workflows of a batch's items. They outlive the execution that started them, so that the batch can
 * continue as new while an item is slow or waits for a person.
 */
export class ItemWorkflows {
  /** The running items that this execution started. Temporal reports when these end, but not any others. */
  readonly #children = new Set<number>();
  /** For each other item, when its workflow was last seen running. */
  readonly #lastSeen = new Map<number, number>();
  readonly #signalled = new Set<number>();

  constructor(
    private readonly batchId: string,
    private readonly onEnded: () => void,
  ) {}

  get size(): number {
    return this.#children.size;
  }

  async ensureRunning(items: number[], begun: number[]): Promise<void> {
    // Filter first to create fewer promises. Temporal captures a stack trace for each one, even during a replay.
    const unchecked = items.filter(
      (item) => !this.#children.has(item) && Date.now() >= (this.#lastSeen.get(item) ?? 0) + CHECK_INTERVAL_MS,
    );
    await Promise.all(unchecked.map((item) => this.#start(item, begun.includes(item))));
  }

  /** Signals an item's workflow to read the journal, which tells the item to stop. Each workflow is signalled once. */
  async wake(item: number): Promise<void> {
    if (this.#signalled.has(item)) return;
    this.#signalled.add(item);
    await wakeWorkflow(itemId(this.batchId, item));
  }

  async #start(item: number, hadWorkflow: boolean): Promise<void> {
    const workflowId = itemId(this.batchId, item);
    if (hadWorkflow && (await checkRunWorkflow(workflowId))) {
      this.#lastSeen.set(item, Date.now());
      return;
    }
    try {
      const child = await startChild(RUN_WORKFLOW, { workflowId, parentClosePolicy: 'ABANDON' });
      this.#children.add(item);
      this.#signalled.delete(item);
      void this.#watch(item, child.result());
    } catch (error) {
      if (Object(error).name !== 'WorkflowExecutionAlreadyStartedError') throw error;
      this.#lastSeen.set(item, Date.now());
    }
  }

  /** Waits for an item's workflow to end. A terminated workflow cannot journal its own end, so this does that. */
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
