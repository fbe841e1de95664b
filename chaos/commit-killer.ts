import { EventEmitter, once } from 'node:events';
import type { Worker } from './worker.js';

/** Several kinds of write go through the same commit boundaries, so those boundaries are tested twice. */
const maxKillsAt = (boundary: string) => (/(claim|complete)Effect|settleWrite|InTransaction/.test(boundary) ? 2 : 1);
const KILL_TIMEOUT_MS = 1500;

/** Kills workers at commit boundaries. A requested kill stays pending until a worker reaches an untested boundary. */
export class CommitKiller extends EventEmitter<{ killed: [] }> {
  /** The number of kills at each boundary that a worker has reached. */
  readonly killsByBoundary = new Map<string, number>();
  #pendingKills = 0;

  constructor(readonly workers: Worker[]) {
    super();
    for (const worker of workers) {
      worker.on('reached', (boundary) => this.killsByBoundary.set(boundary, this.killsByBoundary.get(boundary) ?? 0));
      worker.on('ready', () => this.#updateWorkers()).on('exited', () => this.#updateWorkers());
      worker.on('killed', (boundary) => {
        this.killsByBoundary.set(boundary, (this.killsByBoundary.get(boundary) ?? 0) + 1);
        this.#pendingKills--;
        for (const each of workers) each.setCommitKill(undefined);
        this.emit('killed');
      });
    }
  }

  get isWaitingForUntestedBoundary(): boolean {
    return this.#pendingKills > 0 && [...this.killsByBoundary.values()].includes(0);
  }

  /** Resolves when a worker has been killed, or after a timeout that leaves the kill pending. */
  async requestKill(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.waitUntilReady()));
    this.#pendingKills++;
    this.#updateWorkers();
    await once(this, 'killed', { signal: AbortSignal.timeout(KILL_TIMEOUT_MS) }).catch(() => {});
  }

  cancelPendingKills(): void {
    this.#pendingKills = 0;
    this.#updateWorkers();
  }

  /** Tells the workers to kill themselves at a boundary, but only while a kill is pending and both are ready. */
  #updateWorkers(): void {
    const mayKill = this.#pendingKills > 0 && this.workers.every(({ isReady }) => isReady);
    const tested = [...this.killsByBoundary].filter(([name, kills]) => kills >= maxKillsAt(name)).map(([name]) => name);
    for (const worker of this.workers) worker.setCommitKill(mayKill ? { exceptAt: tested } : undefined);
  }
}
