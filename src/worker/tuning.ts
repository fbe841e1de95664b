import type { WorkerOptions } from '@temporalio/worker';

export const WORKER_TUNING = {
  // Slots are cheap: calls mostly wait on the network, and each run limits its own concurrency.
  // Sending a pause's results to the API has a deadline, so it must never wait for a slot.
  maxConcurrentActivityTaskExecutions: 2000,
  maxConcurrentLocalActivityExecutions: 2000,
  // A workflow task stays open for as long as its local activities run.
  maxConcurrentWorkflowTaskExecutions: 1000,
  maxCachedWorkflows: 1000,
  // These two settings and the heartbeat timeout limit how long a dead worker can delay a run.
  stickyQueueScheduleToStartTimeout: '3s',
  maxHeartbeatThrottleInterval: '2s',
  // In-flight work has this long to finish after SIGTERM.
  shutdownGraceTime: '60s',
} satisfies Partial<WorkerOptions>;
