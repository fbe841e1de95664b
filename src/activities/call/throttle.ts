import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Tool } from '../../definitions/tool.js';
import type { Journal } from '../../journal/journal.js';
import { bookStart, freeSlot, renewSlot, takeSlot } from '../../journal/throttles.js';
import { Hold } from './hold.js';

/** The longest that a call waits inside its activity. A longer wait is the workflow's. */
const PATIENCE_MS = 1200;
const POLL_MS = 15;
/** Starts are spaced a tenth wider than the rate, so that one may be this late and no second holds too many. */
const SLACK_MS = 100;
const MOST_REBOOKINGS = 5;

/** Leave to run a tool once. */
export interface Ticket {
  /** Resolves at the moment when the tool may start. */
  start(): Promise<void>;
  outlast(running: Promise<unknown>, timeoutMs: number): void;
  release(): Promise<void>;
}

/** Keeps each tool's `concurrency` and `ratePerSecond` over all workers, through the journal. */
export class Throttle {
  readonly #journal: Journal;
  /** By tool, the end of this worker's line for a slot. Only its head asks the journal. */
  readonly #lines = new Map<string, Promise<unknown>>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Undefined if the call must come back later. */
  async admit({ name, concurrency, ratePerSecond }: Tool): Promise<Ticket | undefined> {
    const slot = concurrency === undefined ? undefined : await this.#slot(name, concurrency);
    if (concurrency !== undefined && !slot) return undefined;
    const release = async () => slot?.release();
    const start = await this.#pace(name, ratePerSecond).catch(async (error) => {
      await release();
      throw error;
    });
    if (start) return { start, release, outlast: (running, timeoutMs) => slot?.outlast(running, timeoutMs) };
    await release();
    return undefined;
  }

  #slot(tool: string, concurrency: number): Promise<Hold | undefined> {
    const giveUpAt = performance.now() + PATIENCE_MS;
    const holder = randomUUID();
    const turn = (this.#lines.get(tool) ?? Promise.resolve()).then(async () => {
      while (!(await takeSlot(this.#journal, tool, concurrency, holder))) {
        if (performance.now() >= giveUpAt) return undefined;
        await sleep(POLL_MS);
      }
      return new Hold(
        () => renewSlot(this.#journal, tool, holder),
        () => freeSlot(this.#journal, tool, holder),
      );
    });
    this.#lines.set(
      tool,
      turn.catch(() => {}),
    );
    return turn;
  }

  async #pace(tool: string, ratePerSecond: number | undefined): Promise<Ticket['start'] | undefined> {
    if (ratePerSecond === undefined) return async () => {};
    const book = async (horizonMs: number) => {
      const askedAt = performance.now();
      const ms = await bookStart(this.#journal, tool, (1000 + SLACK_MS) / ratePerSecond, horizonMs);
      return ms === undefined ? undefined : { from: performance.now() + ms, until: askedAt + ms + SLACK_MS };
    };
    let booking = await book(PATIENCE_MS);
    if (!booking) return undefined;
    return async () => {
      for (let rebookings = 0; booking; rebookings++) {
        await sleep(Math.max(0, booking.from - performance.now()));
        // A stalled worker would start all its overdue calls in one burst.
        if (performance.now() <= booking.until || rebookings === MOST_REBOOKINGS) return;
        booking = await book(24 * 3_600_000);
      }
    };
  }
}
