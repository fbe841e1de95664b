export { durablePtcBatch } from './batch.js';
export { durablePtcRun } from './run.js';
