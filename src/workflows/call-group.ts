// Activities import this file too, so it must not import Temporal's workflow API.

/** Call numbers, as inclusive ranges. */
type Ranges = [number, number][];

/** The open calls of one tool in one pause, and how to run them. Stored histories fix the names of the fields. */
export interface CallGroup {
  tool: string;
  ranges: Ranges;
  /** Whether these are quick reads, whose first attempts share one activity. */
  sweep: boolean;
  /** How many calls the tool takes at a time: 1, unless it is a bulk tool. */
  chunk: number;
  /** How many chunks may be in flight. */
  width: number;
  /** Whether to use local activities. */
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
      const report = await run(seqs);
      anyWaiting ||= report === 'waiting';
      if (report === 'stopped') next = chunks.length;
      if (report === 'throttled') {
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

function toChunks({ ranges, chunk }: CallGroup): number[][] {
  const seqs = ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, step) => first + step));
  return Array.from({ length: Math.ceil(seqs.length / chunk) }, (_, at) => seqs.slice(at * chunk, (at + 1) * chunk));
}
