import { proxyActivities, proxyLocalActivities, type RetryPolicy } from '@temporalio/workflow';
import type { Lane, RunActivities } from './protocol.js';

// Temporal retries without end. An activity counts its tool's attempts in the journal and settles the call itself,
// so a crash or an outage uses none of them up.
export const retry: RetryPolicy = { initialInterval: '250ms', maximumInterval: '5s' };

/** How soon a dead worker's activity goes to another. Activities beat every second. */
const heartbeatTimeout = '6s';

export const { ptcReview, ptcCancel } = proxyLocalActivities<RunActivities>({
  startToCloseTimeout: '10m',
  retry,
});

/** Local, so that it runs on the worker that has the workflow in memory, which is the one with the Python process. */
export const { ptcCell } = proxyLocalActivities<RunActivities>({
  startToCloseTimeout: '24h',
  retry,
  summary: 'Python',
});

const round = { startToCloseTimeout: '2h', summary: 'Messages API' } as const;

/** A round's first attempt is local: an ordinary activity costs Temporal three transactions, and this none. */
export const { ptcRound } = proxyLocalActivities<RunActivities>({ ...round, retry: { maximumAttempts: 1 } });

/** Any later attempt is ordinary, so that it can go to another worker, and a long outage adds nothing to history. */
export const { ptcRound: ptcRoundAgain } = proxyActivities<RunActivities>({ ...round, heartbeatTimeout, retry });

export const { ptcAnnounce } = proxyActivities<RunActivities>({
  startToCloseTimeout: '10s',
  retry: { ...retry, maximumAttempts: 3 },
});

export function laneActivities({
  tool,
  local,
  timeoutMs,
  taskQueue,
}: Lane): Pick<RunActivities, 'ptcSweep' | 'ptcCall'> {
  // The activity keeps the tool's own timeout. This one also covers a wait for the journal.
  const options = { startToCloseTimeout: 2 * timeoutMs + 600_000, retry, summary: tool };
  if (local) return proxyLocalActivities<RunActivities>(options);
  // A queue that nobody polls hands the call back, so that the run still notices a cancellation or a limit.
  const queue = taskQueue === undefined ? {} : { taskQueue, scheduleToStartTimeout: '20s' as const };
  return proxyActivities<RunActivities>({ ...options, ...queue, heartbeatTimeout });
}
