import { proxyActivities } from '@temporalio/workflow';
import { runToolLoop } from './tool-loop.js';

const { round, call } = proxyActivities({ startToCloseTimeout: '1m' });

export function textbook(workload) {
  return runToolLoop(workload, { runRound: round, callTool: call });
}
