/** The longest delay that a timer can have. Node fires a timer with a longer delay immediately. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export type Settled<Value = unknown> = { kind: 'returned'; value: Value } | { kind: 'threw'; error: unknown };

/** Code cannot be forced to stop, so it may still finish after its timeout. `late` resolves when it does. */
export type TimedResult<Value = unknown> = Settled<Value> | { kind: 'timed out'; late: Promise<Settled<Value>> };

/** Calls `work`, and returns its value or its error instead of throwing. */
export async function settle<Value>(work: () => Value): Promise<Settled<Awaited<Value>>> {
  try {
    return { kind: 'returned', value: await work() };
  } catch (error) {
    return { kind: 'threw', error };
  }
}

/** Waits up to `timeoutMs` for `work`. If `interrupt` aborts, this rejects and aborts the signal passed to `work`. */
export function runWithTimeout<Value>(
  timeoutMs: number,
  work: (signal: AbortSignal) => Value,
  interrupt?: AbortSignal,
): Promise<TimedResult<Awaited<Value>>> {
  return new Promise((resolve, reject) => {
    interrupt?.throwIfAborted();
    const controller = new AbortController();
    const onInterrupt = () => {
      clearTimeout(timer);
      reject(interrupt?.reason);
      controller.abort(interrupt?.reason);
    };
    const onTimeout = () => {
      resolve({ kind: 'timed out', late });
      controller.abort(new DOMException(`The attempt took over ${timeoutMs} ms.`, 'TimeoutError'));
    };
    const timer = setTimeout(onTimeout, Math.min(timeoutMs, MAX_TIMER_MS));
    interrupt?.addEventListener('abort', onInterrupt);
    const late = settle(() => work(controller.signal));
    late.then((settled) => {
      clearTimeout(timer);
      interrupt?.removeEventListener('abort', onInterrupt);
      resolve(settled);
    });
  });
}
