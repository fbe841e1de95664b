// What crosses Temporal: ids, counts and policies. No prompt, input, result or error text belongs here.

export const RUN_WORKFLOW = 'durablePtcRun';
export const BATCH_WORKFLOW = 'durablePtcBatch';

/** Says only "look again". What has changed is in the journal. */
export const WAKE_SIGNAL = 'wake';

/** The open calls of one tool, and how to run them. */
export interface Lane {
  tool: string;
  /** The calls' numbers, as inclusive ranges. */
  ranges: [number, number][];
  /** Calls for each activity. */
  chunk: number;
  /** Activities in flight. */
  width: number;
  local: boolean;
  timeoutMs: number;
  taskQueue?: string;
  ratePerSecond?: number;
}

/** What the run workflow does next. */
export type Step =
  | { kind: 'review' }
  | { kind: 'round' }
  | { kind: 'cell' }
  | { kind: 'pause'; lanes: Lane[]; next: 'round' | 'cell' }
  | { kind: 'hold'; ms: number }
  | { kind: 'wait'; announce: boolean }
  | { kind: 'ended'; status: 'completed' | 'incomplete' | 'failed' | 'cancelled' };

/** Nothing means that the calls have their outcomes. After `stopped`, no more of their lane should be begun. */
export type CallReport = 'waiting' | 'throttled' | 'stopped' | undefined;

export interface RunActivities {
  ptcReview(id: string): Promise<Step>;
  ptcRound(id: string): Promise<Step>;
  ptcCell(id: string): Promise<Step>;
  ptcCall(id: string, seqs: number[]): Promise<CallReport>;
  ptcAnnounce(id: string): Promise<void>;
  ptcCancel(id: string): Promise<void>;
}

/** The most items that a batch workflow is told of at once. */
export const MOST_ACTIVE_ITEMS = 500;

/** What the batch workflow does next. `items` should be at work, and `stopping` are those of them that must stop. */
export type BatchStep = { kind: 'tend'; items: number[]; stopping: number[] } | Extract<Step, { kind: 'ended' }>;

export interface BatchActivities {
  ptcBatchTurn(id: string): Promise<BatchStep>;
  ptcBatchCancel(id: string): Promise<void>;
  ptcItemTerminated(id: string): Promise<void>;
}
