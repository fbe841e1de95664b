import { proxyLocalActivities } from '@temporalio/workflow';
import type { BatchActivities } from './protocol.js';

export const retry = { initialInterval: '250ms', maximumInterval: '5s' } as const;

export const { ptcBatchTurn, ptcBatchCancel, ptcItemTerminated } = proxyLocalActivities<BatchActivities>({
  startToCloseTimeout: '10m',
  retry,
});
