export type Settled<Value = unknown> = { kind: 'returned'; value: Value } | { kind: 'threw'; error: unknown };

/** The user's code cannot be made to stop, so one that has timed out may still end, as `late`. */
export type TimedResult<Value = unknown> = Settled<Value> | { kind: 'timed out'; late: Promise<Settled<Value>> };

export async function settle<Value>(work: () => Value): Promise<Settled<Awaited<Value>>> {
  try {
    return { kind: 'returned', value: await work() };
  } catch (error) {
    return { kind: 'threw', error };
  }
}

/** Runs the user's code for at most `timeoutMs`. If `interrupt` aborts, so does the code's signal, and this rejects. */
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
    // Node fires at once a timer that is longer than 2^31 ms.
    const timer = setTimeout(
      () => {
        resolve({ kind: 'timed out', late });
        controller.abort(new DOMException(`The attempt took over ${timeoutMs} ms.`, 'TimeoutError'));
      },
      Math.min(timeoutMs, 2 ** 31 - 1),
    );
    interrupt?.addEventListener('abort', onInterrupt);
    const late = settle(() => work(controller.signal));
    late.then((settled) => {
      clearTimeout(timer);
      interrupt?.removeEventListener('abort', onInterrupt);
      resolve(settled);
    });
  });
}
