import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.js';
import type { Server } from './child-server.js';

/** A failed start is retried for this long, because a killed server's child processes may briefly lock its data. */
const START_RETRY_TIMEOUT_MS = 3000;
const RESTART_DELAY_MS = 3000;

export interface SupervisedServer<T> {
  /** Returns the running server, waiting for it if it is starting. Rejects if the latest start failed. */
  current(): Promise<T>;
  stop(): Promise<void>;
}

/** Starts a server, and restarts it whenever it exits. */
export function keepAlive<T extends Server>(start: () => Promise<T>): SupervisedServer<T> {
  let stopped = false;
  let current: Promise<T>;

  async function startWithRetries(): Promise<T> {
    const deadline = performance.now() + START_RETRY_TIMEOUT_MS;
    for (let delayMs = 50; ; delayMs *= 2) {
      try {
        return await start();
      } catch (error) {
        if (stopped || performance.now() + delayMs > deadline) throw error;
        await sleep(delayMs);
      }
    }
  }

  async function supervise(): Promise<void> {
    while (!stopped) {
      current = startWithRetries();
      try {
        await (await current).exited;
      } catch (error) {
        console.error(new Date().toISOString(), messageOf(error));
        await sleep(RESTART_DELAY_MS);
      }
    }
  }

  void supervise();
  return {
    current: () => current,
    async stop() {
      stopped = true;
      const server = await current.catch(() => undefined);
      await server?.stop();
    },
  };
}
