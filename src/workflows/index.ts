export { durablePtcRun } from './run.js';
