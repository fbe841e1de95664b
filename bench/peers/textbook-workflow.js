import { proxyActivities } from '@temporalio/workflow';
import { toolLoop } from './loop.js';

const { round, call } = proxyActivities({ startToCloseTimeout: '1m' });

export function textbook(work) {
  return toolLoop(work, { round, call });
}
