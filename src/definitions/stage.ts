// What passes between a user's own workflow and the jobs that it calls, and so enters its history.
// Types only, since workflow code imports this.

import type { Batch, BatchLimits, ItemResult } from './batch.js';
import type { FinalStatus, Run } from './run.js';

export type { Job } from './job.js';
export type { InputOf, NameOf, OutputOf } from './job-types.js';

export interface StageOptions {
  /** Names the stage, whose run or batch has the id `WORKFLOW_ID/STAGE`. The default is the job's name. */
  stage?: string;
  dryRun?: boolean;
  /** The default is the stage's first start. */
  asOf?: Date | string;
  /** Go on with an answer that may have gaps, where the default is to throw. */
  acceptIncomplete?: boolean;
}

export type StageRequest = Omit<StageOptions, 'stage'> &
  BatchLimits & { id: string; job: string } & (
    | { kind: 'run'; input: unknown }
    | { kind: 'batch'; items: readonly unknown[] }
  );

export type StageStatus = 'running' | FinalStatus;

export type RunStage<Output = unknown> = Pick<Run, 'id' | 'status' | 'text' | 'usage'> & { output: Output };

export type BatchStage = Pick<Batch, 'id' | 'status' | 'items' | 'usage'>;

/** `item` counts from 1, in the input's order. */
export type ItemStage<Output = unknown> = Omit<ItemResult<never, Output>, 'input' | 'error'> & { item: number };

export type BatchStageOptions = StageOptions & BatchLimits;

export interface StageActivities {
  ptcOpenStage(order: StageRequest): Promise<{ status: StageStatus; taskQueue: string }>;
  ptcStageStatus(id: string): Promise<StageStatus>;
  ptcRunStage(id: string): Promise<RunStage>;
  ptcBatchStage(id: string): Promise<BatchStage>;
  ptcStageItems(id: string, after: number): Promise<ItemStage[]>;
}
