import { setTimeout as sleep } from 'node:timers/promises';

const RENEW_INTERVAL_MS = 1000;
/** A tool that is still running after its timeout keeps its lease for `timeouts` times as long, within these bounds. */
const EXTENSION = { timeouts: 4, minMs: 10_000, maxMs: 10 * 60_000 };

/** Keeps renewing an effect's claim or a throttle's slot. If the worker dies, the lease expires by itself. */
export class Lease {
  readonly #renewTimer: NodeJS.Timeout;
  readonly #free: () => Promise<void>;
  #state: 'active' | 'extended' | 'ended' = 'active';

  constructor(renew: () => Promise<void>, free: () => Promise<void>) {
    this.#renewTimer = setInterval(() => renew().catch(() => {}), RENEW_INTERVAL_MS).unref();
    this.#free = free;
  }

  /** Keeps the lease, even after `release`, until an attempt that has timed out really ends. */
  extendUntil(running: Promise<unknown>, timeoutMs: number): void {
    this.#state = 'extended';
    const extensionMs = Math.min(Math.max(timeoutMs * EXTENSION.timeouts, EXTENSION.minMs), EXTENSION.maxMs);
    Promise.race([running.catch(() => {}), sleep(extensionMs, undefined, { ref: false })])
      .then(() => this.#end())
      .catch(() => {});
  }

  async release(): Promise<void> {
    if (this.#state === 'active') await this.#end();
  }

  /** Lets the lease expire, which saves a statement when nobody can be waiting for it. */
  stopRenewing(): void {
    this.#state = 'ended';
    clearInterval(this.#renewTimer);
  }

  async #end(): Promise<void> {
    this.stopRenewing();
    await this.#free();
  }
}
