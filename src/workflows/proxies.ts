import { proxyActivities, proxyLocalActivities, type RetryPolicy } from '@temporalio/workflow';
import type { StageActivities } from '../definitions/stage.js';
import type { CallGroup } from './call-group.js';
import type { BatchActivities, RunActivities, ScheduleActivities } from './protocol.js';

// Temporal retries without limit. A tool's attempts are counted in the journal, so a crash or an outage uses none.
const retry: RetryPolicy = { initialInterval: '250ms', maximumInterval: '5s' };
/** How soon a dead worker's activity goes to another worker. Activities heartbeat every second. */
const heartbeatTimeout = '6s';

/** For activities that only read and write the journal. */
const journalOptions = { startToCloseTimeout: '10m', retry } as const;
const roundOptions = { startToCloseTimeout: '2h', summary: 'Messages API' } as const;

export const { ptcReview, ptcCancel, ptcBatchTurn, ptcBatchCancel, ptcCheckOn, ptcTerminated, ptcFire } =
  proxyLocalActivities<RunActivities & BatchActivities & ScheduleActivities>(journalOptions);

/** A local activity, so that it runs on the worker that has the workflow in memory, which has the Python process. */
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
