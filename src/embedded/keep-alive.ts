import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.js';
import type { Server } from './child-server.js';

/** How long a first start is tried again: what a killed server left running may hold its data for a moment. */
const PATIENCE_MS = 3000;

export interface Kept<T> {
  /** The running server, or the next one while there is none. Rejects while it fails to start. */
  current(): Promise<T>;
  stop(): Promise<void>;
}

/** Starts a server, and starts it again whenever it ends. */
export function keepAlive<T extends Server>(start: () => Promise<T>): Kept<T> {
  let stopped = false;
  let current: Promise<T>;

  async function startPatiently(): Promise<T> {
    const deadline = performance.now() + PATIENCE_MS;
    for (let delay = 50; ; delay *= 2) {
      try {
        return await start();
      } catch (error) {
        if (stopped || performance.now() + delay > deadline) throw error;
        await sleep(delay);
      }
    }
  }

  async function supervise(): Promise<void> {
    while (!stopped) {
      current = startPatiently();
      try {
        await (await current).exited;
      } catch (error) {
        console.error(new Date().toISOString(), messageOf(error));
        await sleep(PATIENCE_MS);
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
