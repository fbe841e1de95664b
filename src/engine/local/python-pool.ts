import pLimit, { type LimitFunction } from 'p-limit';
import type { Config } from '../../definitions/config.js';
import type { Sql } from '../../journal/journal.js';
import { mustStop } from '../../journal/runs.js';
import type { Python } from '../../sandbox/python.js';
import { checkSandbox } from '../../sandbox/python.js';

const DEFAULT_CONCURRENCY = 32;
const EVICT_INTERVAL_MS = 500;
/** A process that is idle for this long is closed. If its run needs it again, it is rebuilt by replay. */
const MAX_IDLE_MS = 10 * 60_000;
/** While other runs wait, a process may stay idle for this long, plus twice the time that replaying it would take. */
const MAX_CONTENDED_IDLE_MS = 1000;

export interface RunPython {
  python: Python;
  /** The last journal entry that this process has executed. */
  at: number;
  driverVersion: number;
}

/** Limits the number of Python processes on this worker, and keeps each run's process between its steps. */
export class PythonPool {
  readonly #idle = new Map<string, RunPython & { idleSince: number }>();
  readonly #limit: LimitFunction;
  readonly #evictTimer: NodeJS.Timeout;
  #sandboxCheck: Promise<void> | undefined;

  constructor(
    private readonly config: Config,
    journal: Sql,
  ) {
    this.#limit = pLimit(config.sandbox?.concurrency ?? DEFAULT_CONCURRENCY);
    this.#evictTimer = setInterval(() => this.#evict(journal), EVICT_INTERVAL_MS).unref();
  }

  /** Throws if the sandbox cannot start on this machine. Only a success is cached. */
  requireSandbox(): Promise<void> {
    this.#sandboxCheck ??= checkSandbox(this.config.sandbox).catch((error) => {
      this.#sandboxCheck = undefined;
      throw error;
    });
    return this.#sandboxCheck;
  }

  /** Calls `launch` once the limit allows another process. `signal` aborts only the wait. */
  start(launch: () => Promise<Python>, signal: AbortSignal): Promise<Python> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = () => reject(signal.reason);
      signal.addEventListener('abort', abort);
      this.#limit(async () => {
        signal.removeEventListener('abort', abort);
        signal.throwIfAborted();
        const python = await launch();
        resolve(python);
        await python.ended;
      }).catch(reject);
    });
  }

  keep(runId: string, process: RunPython): void {
    this.close(runId);
    this.#idle.set(runId, { ...process, idleSince: performance.now() });
  }

  /** Removes the run's process from the pool, and returns it if it is still alive. */
  take(runId: string): RunPython | undefined {
    const process = this.#idle.get(runId);
    this.#idle.delete(runId);
    return process?.python.alive ? process : undefined;
  }

  close(runId: string): void {
    this.take(runId)?.python.close();
  }

  closeAll(): void {
    clearInterval(this.#evictTimer);
    for (const runId of this.#idle.keys()) this.close(runId);
  }

  #evict(journal: Sql): void {
    let waiting = this.#limit.pendingCount;
    for (const [runId, { python, idleSince }] of this.#idle) {
      const idleMs = performance.now() - idleSince;
      if (idleMs > MAX_IDLE_MS || (waiting > 0 && idleMs > MAX_CONTENDED_IDLE_MS + 2 * python.busyMs)) {
        this.close(runId);
        waiting--;
      } else if (idleMs > EVICT_INTERVAL_MS) {
        // Another worker may have ended the run.
        mustStop(journal, runId).then(
          (stopped) => stopped && this.close(runId),
          () => {},
        );
      }
    }
  }
}
