export type { BatchStage, BatchStageOptions, ItemStage, RunStage, StageOptions } from '../definitions/stage.js';
export { durablePtcBatch } from './batch.js';
export { durablePtcFiring } from './firing.js';
export { type JobProxies, proxyJobs } from './pipeline.js';
export { durablePtcRun } from './run.js';
