import { EventEmitter, once } from 'node:events';
import type { Clock } from './clock.js';
import { Container } from './container.js';
import type { Settings } from './settings.js';

export const INITIAL_STATS = {
  containersMade: 0,
  /** Containers that outlived `containerTtl`, or were evicted to stay within `maxIdleContainers`. */
  containersExpired: 0,
  containersKilled: 0,
  containersAlive: 0,
  cellsRun: 0,
  /** Cells that were paused when their container ended, or when another cell replaced them. */
  cellsLost: 0,
  /** Tool calls that were made from code. */
  calls: 0,
  /** Requests that repeated the tool results of the previous continuation. */
  resends: 0,
};

export type Stats = typeof INITIAL_STATS;

const SWEEP_INTERVAL_MS = 1000;

/** The live containers. A request locks the container that it uses, and a locked container cannot expire. */
export class ContainerPool {
  readonly #alive = new Map<string, Container>();
  /** The containers whose conversation has ended, oldest first. */
  readonly #idle = new Set<Container>();
  readonly #locked = new Set<Container>();
  readonly #releases = new EventEmitter().setMaxListeners(Infinity);
  readonly #sweepTimer = setInterval(() => this.#destroyExpired(), SWEEP_INTERVAL_MS).unref();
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
    return this.#lock(container);
  }

  /** Waits until the container is free, and locks it. Returns undefined if the container no longer exists. */
  async acquire(id: string): Promise<Container | undefined> {
    const container = this.#alive.get(id);
    if (!container) return undefined;
    while (this.#locked.has(container)) await once(this.#releases, id);
    if (this.#hasExpired(container)) await this.#destroy(container, 'containersExpired');
    return container.closed ? undefined : this.#lock(container);
  }

  release(container: Container, conversationEnded: boolean): void {
    container.expiresAt = this.clock.now() + this.clock.toRealMs(this.settings.containerTtl);
    this.#locked.delete(container);
    this.#releases.emit(container.id);
    if (conversationEnded && !container.closed) this.#idle.add(container);
    for (const oldest of this.#idle) {
      if (this.#idle.size <= this.settings.maxIdleContainers) break;
      void this.#destroy(oldest, 'containersExpired');
    }
  }

  /** Kills the container with this id, or every container if no id is given. */
  async kill(id?: string): Promise<void> {
    const targets = [...this.#alive.values()].filter((container) => id === undefined || container.id === id);
    await Promise.all(targets.map((container) => this.#destroy(container, 'containersKilled')));
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#sweepTimer);
    await Promise.all([...this.#alive.values()].map((container) => container.close()));
  }

  #lock(container: Container): Container {
    this.#locked.add(container);
    this.#idle.delete(container);
    return container;
  }

  #hasExpired(container: Container): boolean {
    return !this.#locked.has(container) && container.expiresAt <= this.clock.now();
  }

  #destroyExpired(): void {
    for (const container of this.#alive.values()) {
      if (this.#hasExpired(container)) void this.#destroy(container, 'containersExpired');
    }
  }

  async #destroy(container: Container, counter: 'containersExpired' | 'containersKilled'): Promise<void> {
    if (!this.#alive.delete(container.id)) return;
    this.#idle.delete(container);
    this.stats[counter]++;
    this.stats.containersAlive--;
    if (container.pause) this.stats.cellsLost++;
    await container.close();
  }
}
