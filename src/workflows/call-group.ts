// Activities import this file too, so it must not import Temporal's workflow API.

/** The sequence numbers (`seqs`) of calls within their run, as inclusive ranges. */
type Ranges = [number, number][];

/** One tool's open calls in a pause, and how to run them. Stored histories contain the fields, so never rename one. */
export interface CallGroup {
  tool: string;
  ranges: Ranges;
  /** Whether these are quick reads, whose first attempts share one activity. */
  sweep: boolean;
  /** The number of calls in a chunk, which is one invocation of the tool. It is 1 unless the tool has `runBulk`. */
  chunk: number;
  /** The maximum number of chunks that run concurrently. */
  width: number;
  /** Whether to use Temporal's local activities. This is unrelated to local execution. */
  local: boolean;
  timeoutMs: number;
  taskQueue?: string;
  ratePerSecond?: number;
}

/** Why a chunk's calls are still open, or undefined if they all have an outcome. */
export type CallReport = 'waiting' | 'throttled' | 'stopped' | undefined;

interface ChunkRunner {
  run(seqs: number[]): Promise<CallReport>;
  mayStart(): boolean;
  beforeStart?(): Promise<void>;
  /** Awaited before a throttled chunk is run again. */
  afterThrottled?(): Promise<void>;
}

/** Runs a group's chunks, `width` at a time, until one reports `stopped` or `mayStart` returns false. */
export async function runChunks(
  group: CallGroup,
  { run, mayStart, beforeStart, afterThrottled }: ChunkRunner,
): Promise<{ unstarted: number[][]; anyWaiting: boolean }> {
  const chunks = toChunks(group);
  let next = 0;
  let anyWaiting = false;

  async function runUntilDone(): Promise<void> {
    while (next < chunks.length && mayStart()) {
      const seqs = chunks[next++] ?? [];
      if (beforeStart) await beforeStart();
      const openReason = await run(seqs);
      anyWaiting ||= openReason === 'waiting';
      if (openReason === 'stopped') next = chunks.length;
      if (openReason === 'throttled') {
        await afterThrottled?.();
        chunks[--next] = seqs;
      }
    }
  }

  await Promise.all(Array.from({ length: Math.min(group.width, chunks.length) }, runUntilDone));
  return { unstarted: chunks.slice(next), anyWaiting };
}

export function toRanges(seqs: number[]): Ranges {
  const ranges: Ranges = [];
  for (const seq of seqs.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else ranges.push([seq, seq]);
  }
  return ranges;
}

function toChunks({ ranges, chunk: size }: CallGroup): number[][] {
  const seqs = ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, i) => first + i));
  return Array.from({ length: Math.ceil(seqs.length / size) }, (_, i) => seqs.slice(i * size, (i + 1) * size));
}
