import { proxyActivities, proxyLocalActivities, type RetryPolicy } from '@temporalio/workflow';
import type { StageActivities } from '../definitions/stage.js';
import type { CallGroup } from './call-group.js';
import type { BatchActivities, RunActivities, ScheduleActivities } from './protocol.js';

// Temporal retries without limit. The journal counts a tool's attempts, and does not count a crash or an outage.
const retry: RetryPolicy = { initialInterval: '250ms', maximumInterval: '5s' };
/** How soon a dead worker's activity goes to another worker. Activities heartbeat every second. */
const heartbeatTimeout = '6s';

/** For activities that only read and write the journal. */
const journalOptions = { startToCloseTimeout: '10m', retry } as const;
const roundOptions = { startToCloseTimeout: '2h', summary: 'Messages API' } as const;

const journal = proxyLocalActivities<RunActivities & BatchActivities & ScheduleActivities>(journalOptions);
export const { ptcCancel, ptcBatchCancel, ptcTerminated, ptcFire } = journal;
export const { ptcReview: readRunStep, ptcBatchTurn: readBatchStep, ptcCheckOn: checkRunWorkflow } = journal;

/** A cell is a local activity, so that it runs on the workflow's own worker, where the run's Python process is. */
export const { ptcCell } = proxyLocalActivities<RunActivities>({
  startToCloseTimeout: '24h',
  retry,
  summary: 'Python',
});

/** A round's first attempt is a local activity, which saves Temporal three transactions. */
export const { ptcRound } = proxyLocalActivities<RunActivities>({ ...roundOptions, retry: { maximumAttempts: 1 } });

/** Later attempts are an ordinary activity, which can move to another worker, and whose retries add no history. */
export const { ptcRound: retryRound } = proxyActivities<RunActivities>({ ...roundOptions, heartbeatTimeout, retry });

export const { ptcAnnounce } = proxyActivities<RunActivities>({
  startToCloseTimeout: '10s',
  retry: { ...retry, maximumAttempts: 3 },
});

export const { ptcItems } = proxyActivities<ScheduleActivities>({
  startToCloseTimeout: '2h',
  heartbeatTimeout: '20s',
  retry,
  summary: "The schedule's items",
});

export function callActivities({ tool, local, timeoutMs, taskQueue }: CallGroup): RunActivities {
  // The activity enforces the tool's own timeout. This longer one also covers waiting for the journal.
  const options = { startToCloseTimeout: 2 * timeoutMs + 600_000, retry, summary: tool };
  if (local) return proxyLocalActivities<RunActivities>(options);
  // If no worker polls the tool's queue, the activity times out, so the run still sees a cancellation or a limit.
  const queue = taskQueue === undefined ? {} : { taskQueue, scheduleToStartTimeout: '20s' as const };
  return proxyActivities<RunActivities>({ ...options, ...queue, heartbeatTimeout });
}

export type PipelineActivities = StageActivities & BatchActivities & RunActivities;

export function pipelineActivities(taskQueue: string | undefined): PipelineActivities {
  return proxyActivities<PipelineActivities>({ ...journalOptions, taskQueue });
}
