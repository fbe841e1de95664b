import { messageOf } from '../base/errors.js';

/** `incomplete` means that the run reached an answer, but some of its work was not done. */
export type FinalStatus = 'completed' | 'incomplete' | 'failed' | 'cancelled';
/** `waiting` means that a call needs a person's decision. */
export type Status = 'running' | 'waiting' | FinalStatus;

export interface RunOptions {
  /** Starting again with the same id attaches to the existing run. The default is a new random id. */
  id?: string;
  /** Performs reads, but only lists the writes that would have been done. The default is false. */
  dryRun?: boolean;
  /** The id of an earlier run whose conversation this run continues. */
  after?: string;
  /** The path of a pinned script, or `false` to use the model. The default is the job's `pinned`. */
  pinned?: string | false;
  /** Makes Claude call each tool directly and run no code, as `compare` does for its baseline. The default is false. */
  direct?: boolean;
  /** The run's date, which its prompt, tools and script can read. The default is now. */
  asOf?: Date;
}

export interface Run<Output = unknown> {
  id: string;
  job: string;
  status: Status;
  /** Claude's final message, or what a pinned script printed. */
  text: string | null;
  /** The answer that was submitted, or null if there is none. */
  output: Output | null;
  /** Why the run ended without completing, or null. */
  error: string | null;
  dryRun: boolean;
  /** The number of request and response exchanges with the API. */
  rounds: number;
  recoveries: number;
  /** A call that is repeated after a recovery counts once. */
  calls: { total: number; failed: number; declined: number };
  /** `done` counts the writes that this run performed. `reused` counts those answered from the ledger. */
  effects: { done: number; reused: number };
  usage: Usage;
  /** The calls that are waiting for a person. */
  waiting: WaitingCall[];
  /** The first 100 calls that make the run incomplete: failed, refused, and unexpectedly declined writes. */
  failures: FailedCall[];
  /** The first 100 declined calls. */
  declinedCalls: DeclinedCall[];
  /** In a dry run, the writes that would have been done. */
  skippedWrites: { call: string; tool: string; input: unknown }[];
  progress: Progress | null;
}

export interface Usage {
  /** Input tokens that were neither read from the cache nor written to it. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** The cost of tokens and web searches, excluding container time. It is null if the model's price is unknown. */
  costUsd: number | null;
}

export interface WaitingCall {
  /** The call's id, such as `march#3`. Pass it to `approve`, `reject` or `resolve`. */
  call: string;
  tool: string;
  input: unknown;
  /**
   * `in_doubt` means that the write was attempted, and it is not known whether it took effect. `possible_repeat` means
   * that it resembles the `earlier` write. Approve it to do it anyway, or reject it.
   */
  reason: 'approval' | 'in_doubt' | 'possible_repeat';
  earlier?: EarlierWrite;
  /** The latest rejections of this write's key, in any run, if there are any. */
  rejections?: { call: string; by: string; reason: string | null; at: string }[];
}

/** The write that a possible repeat resembles. Its `key` and `input` are null if its run has been purged. */
export interface EarlierWrite {
  call: string;
  tool: string;
  key: string | null;
  input: unknown;
  state: 'done' | 'in_doubt' | 'not_done_yet';
  result: unknown;
  doneAt: string | null;
}

export interface FailedCall {
  call: string;
  tool: string;
  error: string;
}

/** A call that a person rejected, or that its tool declined by throwing a `ToolError`. */
export interface DeclinedCall {
  call: string;
  tool: string;
  message: string;
}

/** The progress of a run that has not ended. */
export interface Progress {
  /** Counts the calls of the latest pause. */
  calls: { done: number; total: number };
  /** The time until the pause's deadline, or null if it has none. At zero, the run is parked. */
  msLeft: number | null;
  /** What is delaying the run, such as an API request that is being retried. */
  notice: string | null;
}

export const CANCELLED = { status: 'cancelled', error: 'The run was cancelled.' } as const;
export const BATCH_CANCELLED = { status: 'cancelled', error: 'The batch was cancelled.' } as const;
export const TERMINATED = {
  status: 'failed',
  error: 'Its workflow was terminated in Temporal. Retry it to continue.',
} as const;

export function hasEnded(status: Status): status is FinalStatus {
  return status !== 'running' && status !== 'waiting';
}

const THREW = ' threw an exception';

/** Describes an unexpected exception. Its message may contain secrets, so `redactException` can remove that part. */
export function describeException(source: string, exception: unknown): string {
  return `${source}${THREW}: ${messageOf(exception)}`;
}

export function redactException(error: string): string {
  const index = error.indexOf(`${THREW}: `);
  return index === -1 ? error : `${error.slice(0, index)}${THREW}. \`durable-ptc status\` has its text.`;
}
