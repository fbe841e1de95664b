// The values that pass between a user's workflow and the jobs that it calls, and so end up in its history.
// Workflow code imports this file, so it may contain only types.

import type { Batch, BatchLimits, ItemResult } from './batch.js';
import type { FinalStatus, Run } from './run.js';

export type { Job } from './job.js';
export type { InputOf, NameOf, OutputOf } from './job-types.js';

export interface StageOptions {
  /** Names the stage, whose run or batch has the id `WORKFLOW_ID/STAGE`. The default is the job's name. */
  stage?: string;
  /** Performs reads, but only lists the writes that would have been done. The default is false. */
  dryRun?: boolean;
  /** The run's date. The default is the time at which the stage first started. */
  asOf?: Date | string;
  /** Returns the result of an incomplete run or batch, which may have gaps. The default is to throw. */
  acceptIncomplete?: boolean;
}

export type BatchStageOptions = StageOptions & BatchLimits;

export type StageRequest = Omit<BatchStageOptions, 'stage'> & { id: string; job: string } & (
    | { kind: 'run'; input: unknown }
    | { kind: 'batch'; items: readonly unknown[] }
  );

export type StageStatus = 'running' | FinalStatus;

export type RunStage<Output = unknown> = Pick<Run, 'id' | 'status' | 'text' | 'usage'> & { output: Output };

export type BatchStage = Pick<Batch, 'id' | 'status' | 'items' | 'usage'>;

/** `item` is the item's position in the batch's input, counting from 1. */
export type ItemStage<Output = unknown> = Omit<ItemResult<never, Output>, 'input' | 'error'> & { item: number };

export interface StageActivities {
  ptcOpenStage(request: StageRequest): Promise<{ status: StageStatus; taskQueue: string }>;
  ptcStageStatus(id: string): Promise<StageStatus>;
  ptcRunStage(id: string): Promise<RunStage>;
  ptcBatchStage(id: string): Promise<BatchStage>;
  ptcStageItems(id: string, after: number): Promise<ItemStage[]>;
}
