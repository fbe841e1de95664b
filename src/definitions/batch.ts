import type { FinalStatus, Run, RunOptions, Status, Usage, WaitingCall } from './run.js';

export const MAX_ITEMS = 1_000_000;

export interface Batch {
  id: string;
  job: string;
  /** `completed` only if every item completed. `waiting` if every unfinished item is waiting for a person. */
  status: Status;
  error: string | null;
  dryRun: boolean;
  usage: Usage;
  /** The other counts add up to `total`. `failed` includes cancelled runs, and `pending` items never started. */
  items: { total: number; completed: number; incomplete: number; failed: number; pending: number };
  /** The first 100 calls that are waiting for a person, across all items. */
  waiting: WaitingCall[];
  /** The first 100 items that ended as failed, incomplete or cancelled. */
  failures: { id: string; status: FinalStatus; error: string }[];
  /** In a dry run, the first 100 writes that would have been done. */
  skippedWrites: Run['skippedWrites'];
  /** How many items are running and waiting. `msLeft` is null until the time left can be estimated. */
  progress: { running: number; waiting: number; msLeft: number | null } | null;
}

/** The outcome of one item of a batch. `pending` means that the item's run has not started. */
export interface ItemResult<Input = unknown, Output = unknown> {
  input: Input;
  /** The id of the item's run. */
  id: string;
  status: Status | 'pending';
  output: Output | null;
  error: string | null;
}

export interface BatchLimits {
  /** The maximum number of items running at once, not counting those waiting for a person. The default is 10. */
  concurrency?: number;
  /** Once the batch has cost this many dollars, no item starts and Claude gets no new turn. The default is no limit. */
  maxCostUsd?: number;
}

export type BatchOptions = Omit<RunOptions, 'after' | 'direct'> & BatchLimits;

export type Items<Input = unknown> = Iterable<Input> | AsyncIterable<Input>;

export function isBatch(runOrBatch: Run | Batch): runOrBatch is Batch {
  return 'items' in runOrBatch;
}
