import type { FinalStatus, Run, RunOptions, Status, Usage, WaitingCall } from './run.js';

export const MAX_ITEMS = 1_000_000;

export interface Batch {
  id: string;
  job: string;
  /** `completed` only if every item is. `waiting` when every item that is left waits for a person. */
  status: Status;
  error: string | null;
  dryRun: boolean;
  usage: Usage;
  /** The last four add up to the first. `failed` has the runs that were cancelled; `pending`, those never started. */
  items: { total: number; completed: number; incomplete: number; failed: number; pending: number };
  /** The first hundred calls, of all its items, that wait for a person. */
  waiting: WaitingCall[];
  /** The first hundred items that ended short of completing. */
  failures: { id: string; status: FinalStatus; error: string }[];
  /** In a dry run, the first hundred writes that would have been done. */
  skippedWrites: Run['skippedWrites'];
  /** Counts of items. `msLeft` is null until there is a pace to go by. */
  progress: { running: number; waiting: number; msLeft: number | null } | null;
}

export interface ItemResult<Input = unknown, Output = unknown> {
  input: Input;
  /** The id of the item's run. */
  id: string;
  status: Status | 'pending';
  output: Output | null;
  error: string | null;
}

export interface BatchLimits {
  /** The most runs at work at once. One that waits for a person does not count. The default is 10. */
  concurrency?: number;
  /** No item starts, and the model is not sampled, once the batch has cost this many dollars. */
  maxCostUsd?: number;
}

export type BatchOptions = Omit<RunOptions, 'after' | 'direct'> & BatchLimits;

export type Items<Input = unknown> = Iterable<Input> | AsyncIterable<Input>;

export function isBatch(subject: Run | Batch): subject is Batch {
  return 'items' in subject;
}
