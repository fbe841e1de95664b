import { EventEmitter, once } from 'node:events';
import type { Worker } from './worker.js';

/** A write's boundaries are shared by tools of different kinds, so they are struck more than once. */
const quotaOf = (boundary: string) => (/(claim|complete)Effect|settleWrite|InTransaction/.test(boundary) ? 2 : 1);
const WAIT_MS = 1500;

/** Kills workers at commit boundaries. A shot that finds no new boundary is kept for a rare one. */
export class Sniper extends EventEmitter<{ struck: [] }> {
  /** How often it has struck each boundary that a worker has passed. */
  readonly strikes = new Map<string, number>();
  #shots = 0;

  constructor(readonly workers: Worker[]) {
    super();
    for (const worker of workers) {
      worker.on('passed', (boundary) => this.strikes.set(boundary, this.strikes.get(boundary) ?? 0));
      worker.on('ready', () => this.#aim()).on('gone', () => this.#aim());
      worker.on('struck', (boundary) => {
        this.strikes.set(boundary, (this.strikes.get(boundary) ?? 0) + 1);
        this.#shots--;
        for (const each of workers) each.arm(undefined);
        this.emit('struck');
      });
    }
  }

  get hasTargets(): boolean {
    return this.#shots > 0 && [...this.strikes.values()].includes(0);
  }

  async shoot(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.ready()));
    this.#shots++;
    this.#aim();
    await once(this, 'struck', { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
  }

  holdFire(): void {
    this.#shots = 0;
    this.#aim();
  }

  /** It fires only while both workers are up. */
  #aim(): void {
    const mayFire = this.#shots > 0 && this.workers.every(({ isReady }) => isReady);
    const spared = [...this.strikes].filter(([name, strikes]) => strikes >= quotaOf(name)).map(([name]) => name);
    for (const worker of this.workers) worker.arm(mayFire ? spared : undefined);
  }
}
