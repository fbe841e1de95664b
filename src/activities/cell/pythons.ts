import type { Python } from '../../sandbox/python.js';

/** A run that has moved to another worker, or has stood still this long, is rebuilt by replay. */
const IDLE_MS = 10 * 60_000;

/** The Python processes that this worker holds between the steps of local runs. */
export class Pythons {
  readonly #held = new Map<string, { python: Python; at: number; timer: NodeJS.Timeout }>();

  /** `at` is the last entry whose work the process has done. */
  keep(runId: string, at: number, python: Python): void {
    this.close(runId);
    this.#held.set(runId, { python, at, timer: setTimeout(() => this.close(runId), IDLE_MS).unref() });
  }

  /** Hands over the run's process, if it stands exactly at that entry. */
  take(runId: string, at: number): Python | undefined {
    const held = this.#held.get(runId);
    if (!held) return undefined;
    clearTimeout(held.timer);
    this.#held.delete(runId);
    if (held.at === at) return held.python;
    held.python.close();
    return undefined;
  }

  close(runId: string): void {
    this.take(runId, Number.NaN);
  }

  closeAll(): void {
    for (const runId of this.#held.keys()) this.close(runId);
  }
}
