import { vi } from 'vitest';

/** Options for `expect.poll`, with a timeout that is long enough for a loaded machine. */
export const LONG_POLL = { timeout: 60_000, interval: 25 };

export const waitUntil = (condition) => vi.waitUntil(condition, LONG_POLL);

/** Lets a test block a tool: the tool awaits `opened`, and the test calls `open` to release it. */
export function createGate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
