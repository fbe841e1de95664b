import type { Clock } from './clock.js';
import { Container } from './container.js';
import type { Settings } from './settings.js';

export interface Stats {
  containersMade: number;
  /** By time, or to stay within `maxIdleContainers`. */
  containersExpired: number;
  containersKilled: number;
  containersAlive: number;
  cellsRun: number;
  /** Cells that were paused when their container went, or when another cell took their place. */
  cellsLost: number;
  /** Programmatic calls. */
  calls: number;
  /** Continuations that came a second time. */
  resends: number;
}

const SWEEP_MS = 1000;

/** The live containers. Each is in the hands of one request at a time, and cannot expire there. */
export class Containers {
  readonly #alive = new Map<string, Container>();
  /** Those whose conversation has ended, oldest first. */
  readonly #idle = new Set<Container>();
  readonly #held = new Map<Container, { released: Promise<void>; release: () => void }>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  #closed = false;

  constructor(
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly stats: Stats,
  ) {}

  create(): Container {
    if (this.#closed) throw new Error('The emulator is closed.');
    const container = new Container(this.settings, this.clock);
    this.#alive.set(container.id, container);
    this.stats.containersMade++;
    this.stats.containersAlive++;
    return this.#hold(container);
  }

  /** Gives nothing for a container that is gone. */
  async acquire(id: string): Promise<Container | undefined> {
    const container = this.#alive.get(id);
    if (!container) return undefined;
    while (this.#held.has(container)) await this.#held.get(container)?.released;
    if (this.#hasExpired(container)) await this.#end(container, 'containersExpired');
    return container.closed ? undefined : this.#hold(container);
  }

  release(container: Container, conversationEnded: boolean): void {
    container.expiresAt = this.clock.now() + this.clock.scaled(this.settings.containerTtl);
    this.#held.get(container)?.release();
    this.#held.delete(container);
    if (conversationEnded && !container.closed) this.#idle.add(container);
    for (const oldest of this.#idle) {
      if (this.#idle.size <= this.settings.maxIdleContainers) break;
      void this.#end(oldest, 'containersExpired');
    }
  }

  /** Kills one container, or all. */
  async kill(id?: string): Promise<void> {
    const doomed = [...this.#alive.values()].filter((container) => id === undefined || container.id === id);
    await Promise.all(doomed.map((container) => this.#end(container, 'containersKilled')));
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#sweeper);
    await Promise.all([...this.#alive.values()].map((container) => container.close()));
  }

  #hold(container: Container): Container {
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.#held.set(container, { released, release });
    this.#idle.delete(container);
    return container;
  }

  #hasExpired(container: Container): boolean {
    return !this.#held.has(container) && container.expiresAt <= this.clock.now();
  }

  #sweep(): void {
    for (const container of this.#alive.values()) {
      if (this.#hasExpired(container)) void this.#end(container, 'containersExpired');
    }
  }

  async #end(container: Container, cause: 'containersExpired' | 'containersKilled'): Promise<void> {
    if (!this.#alive.delete(container.id)) return;
    this.#idle.delete(container);
    this.stats[cause]++;
    this.stats.containersAlive--;
    if (container.pause) this.stats.cellsLost++;
    await container.close();
  }
}
