import { setTimeout as sleep } from 'node:timers/promises';
import { PULSE_MS } from '../activities/supervised.js';

/** A tool that ignores its signal keeps what it holds for this many timeouts more, within these bounds. */
const LINGER = { timeouts: 4, leastMs: 10_000, mostMs: 10 * 60_000 };

/** Something in the journal that lapses unless it is renewed, so that a dead worker gives it up. */
export class Hold {
  readonly #pulse: NodeJS.Timeout;
  readonly #free: () => Promise<void>;
  #state: 'held' | 'lingering' | 'gone' = 'held';

  constructor(renew: () => Promise<void>, free: () => Promise<void>) {
    this.#pulse = setInterval(() => renew().catch(() => {}), PULSE_MS).unref();
    this.#free = free;
  }

  /** Keeps the hold past `release`, while an attempt that has timed out is still running. */
  outlast(running: Promise<unknown>, timeoutMs: number): void {
    this.#state = 'lingering';
    const most = Math.min(Math.max(timeoutMs * LINGER.timeouts, LINGER.leastMs), LINGER.mostMs);
    Promise.race([running.catch(() => {}), sleep(most, undefined, { ref: false })])
      .then(() => this.#end())
      .catch(() => {});
  }

  async release(): Promise<void> {
    if (this.#state === 'held') await this.#end();
  }

  /** Stops renewing a hold that no longer matters. */
  drop(): void {
    this.#state = 'gone';
    clearInterval(this.#pulse);
  }

  async #end(): Promise<void> {
    this.drop();
    await this.#free();
  }
}
