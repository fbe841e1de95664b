import { randomUUID } from 'node:crypto';
import type { Journal } from '../journal/journal.js';
import { freeSlot, renewSlot, type SlotPool, takeSlot } from '../journal/slots.js';
import { Hold } from './lease.js';

/** How soon a slot that another worker has freed is noticed. */
const POLL_MS = 15;

/** This worker's calls that wait for one pool. Only the first of them asks the journal. */
interface Line {
  end: Promise<unknown>;
  /** Ends the first call's sleep. */
  wake?: () => void;
}

/** Hands out the journal's slots to one worker's calls, in the order in which they ask. */
export class Slots {
  readonly #journal: Journal;
  readonly #lines = new Map<string, Line>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Undefined if none came free by `giveUpAt`, which is on the `performance.now()` clock. */
  take(pool: SlotPool, giveUpAt: number): Promise<Hold | undefined> {
    const line = this.#lines.get(pool.name) ?? { end: Promise.resolve() };
    this.#lines.set(pool.name, line);
    const turn = line.end.then(() => this.#await(pool, line, giveUpAt));
    line.end = turn.catch(() => {});
    return turn;
  }

  async #await(pool: SlotPool, line: Line, giveUpAt: number): Promise<Hold | undefined> {
    const holder = randomUUID();
    while (!(await takeSlot(this.#journal, pool, holder))) {
      if (performance.now() >= giveUpAt) return undefined;
      await new Promise<void>((resolve) => {
        line.wake = resolve;
        setTimeout(resolve, POLL_MS);
      });
    }
    return new Hold(
      () => renewSlot(this.#journal, pool, holder),
      () => freeSlot(this.#journal, pool, holder).then(() => line.wake?.()),
    );
  }
}
