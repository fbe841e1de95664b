import { qualifyName } from '../definitions/effect-key.js';
import type { Tool } from '../definitions/tool.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { Lease } from './lease.js';
import type { Slots } from './slots.js';

/** How long a call waits for a slot inside its activity. After that, the workflow waits and schedules it again. */
const MAX_WAIT_MS = 1200;

/** A crash leaves every `once` write that is in flight in doubt, so only a few of them run at a time by default. */
const DEFAULT_ONCE_CONCURRENCY = 5;

export function getConcurrency({ concurrency, effect }: Tool): number | undefined {
  return concurrency ?? (effect === 'once' ? DEFAULT_ONCE_CONCURRENCY : undefined);
}

/** Permission to run a tool once, with the slots that its `concurrency` and `ratePerSecond` require. */
export class Permit {
  concurrencySlot?: Lease;
  rateSlot?: Lease;
  #inFlight?: { running: Promise<unknown>; timeoutMs: number };

  /** Starts the tool, which counts as in flight until it ends, even if its attempt has timed out before. */
  use<Value>(run: () => Promise<Value>, timeoutMs: number): Promise<Value> {
    const running = run().finally(() => {
      this.#inFlight = undefined;
    });
    this.#inFlight = { running, timeoutMs };
    // If this release fails, the lease expires by itself.
    this.rateSlot?.release().catch(() => {});
    return running;
  }

  async release(): Promise<void> {
    if (this.#inFlight) this.concurrencySlot?.extendUntil(this.#inFlight.running, this.#inFlight.timeoutMs);
    await Promise.all([this.concurrencySlot?.release(), this.rateSlot?.release()]);
  }
}

/**
 * Enforces each tool's limits across all workers, with slots in the journal. A call occupies a `concurrency` slot
 * while it runs, and a `ratePerSecond` slot until one second after it starts. That second counts from the real start,
 * so a worker that stalls cannot send a burst of calls afterwards.
 */
export class Throttle {
  constructor(
    private readonly slots: Slots,
    private readonly metrics: Metrics,
  ) {}

  /** Returns undefined if the tool is at its limit, and the call must be scheduled again later. */
  async acquire(tool: Tool): Promise<Permit | undefined> {
    const permit = new Permit();
    let granted = false;
    try {
      granted = await this.#takeSlots(permit, tool);
    } finally {
      if (!granted) await permit.release();
    }
    if (granted) return permit;
    this.metrics.count('calls_throttled_total', { tool: tool.name });
    return undefined;
  }

  async #takeSlots(permit: Permit, tool: Tool): Promise<boolean> {
    const [name, concurrency, { ratePerSecond }] = [qualifyName(tool), getConcurrency(tool), tool];
    const giveUpAt = performance.now() + MAX_WAIT_MS;
    if (concurrency !== undefined) {
      const pool = { name: `${name} calls`, size: concurrency, cooldownMs: 0 };
      permit.concurrencySlot = await this.slots.take(pool, giveUpAt);
      if (!permit.concurrencySlot) return false;
    }
    if (ratePerSecond === undefined) return true;
    // A rate of 2.5 is rounded down, so that no second has 3 calls. A rate below 1 is one slot with a longer cooldown.
    const size = Math.max(1, Math.floor(ratePerSecond));
    const cooldownMs = 1000 / Math.min(1, ratePerSecond);
    permit.rateSlot = await this.slots.take({ name: `${name} starts`, size, cooldownMs }, giveUpAt);
    return permit.rateSlot !== undefined;
  }
}
