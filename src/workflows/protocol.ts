// What crosses Temporal: ids, counts and policies. No prompt, input, result or error text belongs here.

export const RUN_WORKFLOW = 'durablePtcRun';
export const BATCH_WORKFLOW = 'durablePtcBatch';
export const FIRING_WORKFLOW = 'durablePtcFiring';
export const WORKFLOWS = { run: RUN_WORKFLOW, batch: BATCH_WORKFLOW };

/** Says only "look again". What has changed is in the journal. */
export const WAKE_SIGNAL = 'wake';

/** Calls' numbers, as inclusive ranges. */
export type Ranges = [number, number][];

export function rangesOf(seqs: number[]): Ranges {
  const ranges: Ranges = [];
  for (const seq of seqs.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else ranges.push([seq, seq]);
  }
  return ranges;
}

/** A lane's calls, in the groups in which its tool takes them. */
export function chunksOf({ ranges, chunk }: Lane): number[][] {
  const seqs = ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, step) => first + step));
  const starts = seqs.flatMap((_, index) => (index % chunk === 0 ? index : []));
  return starts.map((start) => seqs.slice(start, start + chunk));
}

/** The open calls of one tool, and how to run them. */
export interface Lane {
  tool: string;
  ranges: Ranges;
  /** Whether the calls' first attempts share one activity. */
  sweep: boolean;
  /** Calls for each run of the tool. */
  chunk: number;
  /** Chunks in flight. */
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
  /** Gives what is left of the lanes. */
  ptcSweep(id: string, lanes: Lane[]): Promise<Lane[]>;
  ptcCall(id: string, seqs: number[]): Promise<CallReport>;
  ptcAnnounce(id: string): Promise<void>;
  ptcCancel(id: string): Promise<void>;
}

/** The most items that a batch workflow is told of at once. */
export const MOST_ACTIVE_ITEMS = 500;

/** What the batch workflow does next. `items` should be at work. Of them, `stopping` must stop, and `begun` have had a workflow. */
export type BatchStep =
  | { kind: 'items' }
  | { kind: 'tend'; items: number[]; stopping: number[]; begun: number[] }
  | Extract<Step, { kind: 'ended' }>;

export interface BatchActivities {
  ptcBatchTurn(id: string): Promise<BatchStep>;
  ptcBatchCancel(id: string): Promise<void>;
  /** Whether a run's workflow is at work. One that was terminated fails its run. */
  ptcCheckOn(id: string): Promise<boolean>;
  ptcTerminated(id: string, kind: keyof typeof WORKFLOWS): Promise<void>;
}

export interface ScheduleActivities {
  ptcFire(id: string, job: string, asOfMs: number): Promise<keyof typeof WORKFLOWS>;
  ptcItems(id: string): Promise<void>;
}
