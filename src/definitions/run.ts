export type FinalStatus = 'completed' | 'incomplete' | 'failed' | 'cancelled';
export type Status = 'running' | 'waiting' | FinalStatus;

export function hasEnded(status: Status): status is FinalStatus {
  return status !== 'running' && status !== 'waiting';
}

export interface Usage {
  /** Those that were neither read from the cache nor written to it. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** Tokens and web searches, without container time. Null where the model's price is unknown. */
  costUsd: number | null;
}

export interface WaitingCall {
  call: string;
  tool: string;
  input: unknown;
  reason: 'approval' | 'in_doubt';
}

export interface FailedCall {
  call: string;
  tool: string;
  error: string;
}

/** A call to which its tool, with a `ToolError`, or a person said no. */
export interface DeclinedCall {
  call: string;
  tool: string;
  message: string;
}

/** Where an unfinished run stands. */
export interface Progress {
  /** The calls of the latest pause. */
  calls: { done: number; total: number };
  /** Null where the pause has no deadline. At zero the run is parked. */
  msLeft: number | null;
  /** What holds the run up, such as an API that is being tried again. */
  notice: string | null;
}

export interface Run<Output = unknown> {
  id: string;
  job: string;
  status: Status;
  /** Claude's last words. */
  text: string | null;
  output: Output | null;
  error: string | null;
  dryRun: boolean;
  rounds: number;
  recoveries: number;
  /** A call that is repeated after a recovery counts once. */
  calls: { total: number; failed: number; declined: number };
  effects: { done: number; reused: number };
  usage: Usage;
  waiting: WaitingCall[];
  /** The first hundred calls that make the run incomplete. */
  failures: FailedCall[];
  /** The first hundred. They do not change the run's status. */
  declinedCalls: DeclinedCall[];
  /** In a dry run, the writes that would have been done. */
  skippedWrites: { call: string; tool: string; input: unknown }[];
  progress: Progress | null;
}

export const CANCELLED = { status: 'cancelled', error: 'The run was cancelled.' } as const;
export const BATCH_CANCELLED = { status: 'cancelled', error: 'The batch was cancelled.' } as const;
export const TERMINATED = {
  status: 'failed',
  error: 'Its workflow was terminated in Temporal. Retry it to take it up again.',
} as const;

export interface RunOptions {
  /** Starting again with the same id attaches to the same run. The default is a new one. */
  id?: string;
  /** Reads are real; writes are listed and not done. */
  dryRun?: boolean;
  /** The id of a run whose conversation this one continues. */
  after?: string;
  /** The path of a pinned script. The default is the job's, and `false` is none. */
  pinned?: string | false;
  /** Claude calls each tool itself and runs no code: what `compare` measures against. */
  direct?: boolean;
  /** The default is now. */
  asOf?: Date;
}
