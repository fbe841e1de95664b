import { log } from '@temporalio/activity';
import { tryAgain } from '../activities/supervised.js';
import { runWithTimeout } from '../base/timeout.js';
import type { Workshop } from '../engine/context.js';
import { requireStoredRun } from '../journal/runs.js';
import { markAnnounced, readWaiting, toWaitingCall } from '../journal/waiting.js';

const HOOK_TIMEOUT_MS = 5000;

/** Tells the config's `onWaiting` of the calls that it has not heard of. */
export async function announce(shop: Workshop, runId: string, { doubtsOnly = false } = {}): Promise<void> {
  const { config, journal } = shop;
  if (!config.onWaiting) return;
  const calls = (await readWaiting(journal, runId)).filter(
    ({ announced, reason }) => !announced && (reason === 'in_doubt' || !doubtsOnly),
  );
  if (calls.length === 0) return;

  const { job } = await requireStoredRun(journal, runId);
  const told = await runWithTimeout(HOOK_TIMEOUT_MS, () =>
    config.onWaiting?.({ runId, job, waiting: calls.map(toWaitingCall) }),
  );
  if (told.kind !== 'returned') {
    log.warn('The onWaiting hook failed', { run: runId, failure: told.kind });
    throw tryAgain('The onWaiting hook failed.');
  }
  await markAnnounced(
    journal,
    runId,
    calls.map(({ seq }) => seq),
  );
}
