import { randomUUID } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Journal } from '../journal/journal.js';
import type { SlotPool } from '../journal/slots.js';
import { freeSlot, leaseSlot, renewSlot } from '../journal/slots.js';
import { Lease } from './lease.js';

/** How soon this worker notices a slot that another worker has freed. */
const POLL_INTERVAL_MS = 15;

/** Leases the journal's slots to this worker's calls, first come first served. */
export class Slots {
  /** One queue for each pool. Only the first call in a queue polls the journal, and `pollNow` ends its sleep early. */
  readonly #queues = new Map<string, { enqueue: LimitFunction; pollNow?: () => void }>();

  constructor(private readonly journal: Journal) {}

  /** Returns undefined if no slot is free by `giveUpAt`, which is on the `performance.now()` clock. */
  take(pool: SlotPool, giveUpAt: number): Promise<Lease | undefined> {
    const queue = this.#queues.get(pool.name) ?? { enqueue: pLimit(1) };
    this.#queues.set(pool.name, queue);
    return queue.enqueue(async () => {
      const holder = randomUUID();
      while (!(await leaseSlot(this.journal, pool, holder))) {
        if (performance.now() >= giveUpAt) return undefined;
        await new Promise<void>((resolve) => {
          queue.pollNow = resolve;
          setTimeout(resolve, POLL_INTERVAL_MS);
        });
      }
      return new Lease(
        () => renewSlot(this.journal, pool, holder),
        () => freeSlot(this.journal, pool, holder).then(() => queue.pollNow?.()),
      );
    });
  }
}
