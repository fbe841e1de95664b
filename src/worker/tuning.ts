import type { WorkerOptions } from '@temporalio/worker';

/** How long in-flight work has to finish after SIGTERM. */
export const GRACE_MS = 60_000;

export const TUNING = {
  // Calls mostly wait on the network, and a run bounds its own. Slots are cheap, and a reply must never lack one.
  maxConcurrentActivityTaskExecutions: 2000,
  maxConcurrentLocalActivityExecutions: 2000,
  // A workflow task stays open for as long as its local activities run.
  maxConcurrentWorkflowTaskExecutions: 1000,
  maxCachedWorkflows: 1000,
  // These two, with the heartbeat timeout, bound how long a dead worker holds a run up.
  stickyQueueScheduleToStartTimeout: '3s',
  maxHeartbeatThrottleInterval: '2s',
  shutdownGraceTime: GRACE_MS,
} satisfies Partial<WorkerOptions>;
