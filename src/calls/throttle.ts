import type { Tool } from '../definitions/tool.js';
import type { Journal } from '../journal/journal.js';
import { count } from '../telemetry/metrics.js';
import type { Hold } from './lease.js';
import { Slots } from './slots.js';

/** The longest that a call waits inside its activity. A longer wait is the workflow's. */
const PATIENCE_MS = 1200;

/** Leave to run a tool once. */
export class Ticket {
  /** Under `concurrency`. */
  place?: Hold;
  /** Under `ratePerSecond`. */
  turn?: Hold;
  #inFlight?: { running: Promise<unknown>; timeoutMs: number };

  /** Starts the tool. It counts as in flight until it ends, even if its attempt is given up before. */
  use<Value>(run: () => Promise<Value>, timeoutMs: number): Promise<Value> {
    const running = run().finally(() => {
      this.#inFlight = undefined;
    });
    this.#inFlight = { running, timeoutMs };
    // If this fails, the slot lapses.
    this.turn?.release().catch(() => {});
    return running;
  }

  async release(): Promise<void> {
    if (this.#inFlight) this.place?.outlast(this.#inFlight.running, this.#inFlight.timeoutMs);
    await Promise.all([this.place?.release(), this.turn?.release()]);
  }
}

/**
 * Keeps each tool's limits over all workers. Both are slots in the journal: a call keeps a `concurrency` slot while
 * it runs, and a `ratePerSecond` slot until a second after it has started. That second is counted from the real
 * start, so a worker that stalls cannot bunch its calls up.
 */
export class Throttle {
  readonly #slots: Slots;

  constructor(journal: Journal) {
    this.#slots = new Slots(journal);
  }

  /** Undefined if the call must come back later. */
  async admit(tool: Tool): Promise<Ticket | undefined> {
    const ticket = new Ticket();
    let filled = false;
    try {
      filled = await this.#fill(ticket, tool);
    } finally {
      if (!filled) await ticket.release();
    }
    if (filled) return ticket;
    count('calls_throttled_total', { tool: tool.name });
    return undefined;
  }

  async #fill(ticket: Ticket, { name, concurrency, ratePerSecond }: Tool): Promise<boolean> {
    const giveUpAt = performance.now() + PATIENCE_MS;
    if (concurrency !== undefined) {
      ticket.place = await this.#slots.take({ name: `${name} calls`, size: concurrency, cooldownMs: 0 }, giveUpAt);
      if (!ticket.place) return false;
    }
    if (ratePerSecond !== undefined) {
      const size = Math.max(1, Math.floor(ratePerSecond));
      // 2.5 a second is kept as 2, since no second may hold 3. Below 1, one slot rests for longer.
      const restMs = 1000 / Math.min(1, ratePerSecond);
      ticket.turn = await this.#slots.take({ name: `${name} starts`, size, cooldownMs: restMs }, giveUpAt);
      if (!ticket.turn) return false;
    }
    return true;
  }
}
