import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { BatchActivities, ScheduleActivities } from './protocol.js';
import { retry } from './proxies.js';

export const { ptcBatchTurn, ptcBatchCancel, ptcCheckOn, ptcTerminated, ptcFire } = proxyLocalActivities<
  BatchActivities & ScheduleActivities
>({ startToCloseTimeout: '10m', retry });

export const { ptcItems } = proxyActivities<ScheduleActivities>({
  startToCloseTimeout: '2h',
  heartbeatTimeout: '20s',
  retry,
  summary: "The schedule's items",
});
