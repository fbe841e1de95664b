import type { Config } from '../../definitions/config.js';
import type { Sql } from '../../journal/journal.js';
import { mustStop } from '../../journal/runs.js';
import { checkSandbox, type Python } from '../../sandbox/python.js';

const MOST_AT_ONCE = 32;
const SWEEP_MS = 500;
/** A run that has moved to another worker, or has stood still this long, is rebuilt by replay. */
const IDLE_MS = 10 * 60_000;
/** How long an idle process keeps its place while others wait: this, and twice what a replay of it would cost. */
const TURN_MS = 1000;

export interface Held {
  python: Python;
  /** The last entry whose work the process has done. */
  at: number;
}

/** This worker's Python processes: no more than the config allows, and held between the steps of their runs. */
export class Pythons {
  readonly #config: Config;
  readonly #held = new Map<string, Held & { idleSince: number }>();
  readonly #queue = new Set<() => void>();
  readonly #sweeper: NodeJS.Timeout;
  #places: number;
  #tried: Promise<void> | undefined;

  constructor(config: Config, journal: Sql) {
    this.#config = config;
    this.#places = config.sandbox?.concurrency ?? MOST_AT_ONCE;
    this.#sweeper = setInterval(() => this.#sweep(journal), SWEEP_MS).unref();
  }

  /** Throws, with the fix, if no sandbox starts here. */
  requireSandbox(): Promise<void> {
    this.#tried ??= checkSandbox(this.#config.sandbox).catch((error) => {
      this.#tried = undefined;
      throw error;
    });
    return this.#tried;
  }

  /** Waits its turn for a place, which is free again when the process ends. */
  async start(launch: () => Promise<Python>, signal: AbortSignal): Promise<Python> {
    await this.#takePlace(signal);
    const starting = launch();
    const free = () => this.#freePlace();
    starting.then(({ ended }) => ended).then(free, free);
    return starting;
  }

  keep(runId: string, held: Held): void {
    this.close(runId);
    this.#held.set(runId, { ...held, idleSince: performance.now() });
  }

  /** Hands over the run's process, unless something has ended it since. */
  take(runId: string): Held | undefined {
    const held = this.#held.get(runId);
    this.#held.delete(runId);
    return held?.python.alive ? held : undefined;
  }

  close(runId: string): void {
    this.take(runId)?.python.close();
  }

  closeAll(): void {
    clearInterval(this.#sweeper);
    for (const runId of this.#held.keys()) this.close(runId);
  }

  async #takePlace(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#places > 0) {
      this.#places--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      this.#queue.add(resolve);
      signal.addEventListener('abort', () => this.#queue.delete(resolve) && reject(signal.reason));
    });
  }

  #freePlace(): void {
    const [next] = this.#queue;
    if (next && this.#queue.delete(next)) next();
    else this.#places++;
  }

  #sweep(journal: Sql): void {
    let wanted = this.#queue.size;
    for (const [runId, { python, idleSince }] of this.#held) {
      const idleMs = performance.now() - idleSince;
      if (idleMs > IDLE_MS || (wanted > 0 && idleMs > TURN_MS + 2 * python.busyMs)) {
        this.close(runId);
        wanted--;
      } else if (idleMs > SWEEP_MS) {
        // A run's last round, which ends it, may be played by any worker.
        mustStop(journal, runId).then(
          (over) => over && this.close(runId),
          () => {},
        );
      }
    }
  }
}
