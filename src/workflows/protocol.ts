// Everything that passes through Temporal: ids, counts and policies, but no prompt, input, result or error text.
// Stored histories contain these activity names, step kinds and field names, so none of them can be renamed.

import type { CallGroup, CallReport } from './call-group.js';

export const RUN_WORKFLOW = 'durablePtcRun';
export const BATCH_WORKFLOW = 'durablePtcBatch';
export const FIRING_WORKFLOW = 'durablePtcFiring';
export const WORKFLOWS = { run: RUN_WORKFLOW, batch: BATCH_WORKFLOW };

/** Tells a workflow to read the journal again. The signal carries no data. */
export const WAKE_SIGNAL = 'wake';

/** The kind of the step in which a run sleeps because the API or a tool has asked all workers to slow down. */
export const BACK_OFF = 'hold';
/** The kind of the step in which a run reads the journal to find its next step. */
export const READ_JOURNAL = 'review';

/** What the run workflow does next. */
export type Step =
  | { kind: typeof READ_JOURNAL }
  | { kind: 'round' }
  | { kind: 'cell' }
  /** Run the pause's calls, and then take the `next` step. `lanes` has one group of calls for each tool. */
  | { kind: 'pause'; lanes: CallGroup[]; next: 'round' | 'cell' }
  | { kind: typeof BACK_OFF; ms: number }
  /** Wait for a person. With `announce`, call the `onWaiting` hook first. */
  | { kind: 'wait'; announce: boolean }
  | EndedStep;

export interface EndedStep {
  kind: 'ended';
  status: 'completed' | 'incomplete' | 'failed' | 'cancelled';
}

export interface RunActivities {
  /** Reads the journal and returns the next step. */
  ptcReview(id: string): Promise<Step>;
  ptcRound(id: string): Promise<Step>;
  ptcCell(id: string): Promise<Step>;
  /** Makes the first attempt of quick reads, and returns the calls that are still open. */
  ptcSweep(id: string, groups: CallGroup[]): Promise<CallGroup[]>;
  ptcCall(id: string, seqs: number[]): Promise<CallReport>;
  ptcAnnounce(id: string): Promise<void>;
  ptcCancel(id: string): Promise<void>;
}

/** The maximum number of items that a batch workflow handles at once. */
export const MAX_ACTIVE_ITEMS = 500;

/** The id of an item's run, and of that run's workflow. Items count from 1. */
export function itemId(batchId: string, item: number): string {
  return `${batchId}/${item}`;
}

/** What the batch workflow does next. */
export type BatchStep =
  /** Get a scheduled batch's items from the schedule's function. */
  | { kind: 'items' }
  /** Make sure that all `items` are running. Those in `begun` were started earlier. Those in `stopping` must stop. */
  | { kind: 'run'; items: number[]; begun: number[]; stopping: number[] }
  | EndedStep;

export interface BatchActivities {
  /** Returns the batch's next step. */
  ptcBatchTurn(id: string): Promise<BatchStep>;
  ptcBatchCancel(id: string): Promise<void>;
  /** Returns whether a run's workflow is running. If the workflow was terminated, this fails the run. */
  ptcCheckOn(id: string): Promise<boolean>;
  /** Records that somebody terminated the workflow of a run or a batch. */
  ptcTerminated(id: string, kind: keyof typeof WORKFLOWS): Promise<void>;
}

export interface ScheduleActivities {
  /** Writes a firing to the journal, and returns whether it is a run or a batch. */
  ptcFire(id: string, job: string, asOfMs: number): Promise<keyof typeof WORKFLOWS>;
  ptcItems(id: string): Promise<void>;
}
