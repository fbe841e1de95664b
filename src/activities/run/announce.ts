import { log } from '@temporalio/activity';
import { markAnnounced, publicWaiting, readWaiting } from '../../journal/waiting.js';
import { attempt } from '../call/attempt.js';
import { orderOf } from '../order.js';
import { tryAgain } from '../supervised.js';
import type { Workshop } from '../workshop.js';

const HOOK_TIMEOUT_MS = 5000;

/** Tells the config's `onWaiting` of the calls that it has not heard of. */
export async function announce(shop: Workshop, runId: string, { doubtsOnly = false } = {}): Promise<void> {
  const { config, journal } = shop;
  if (!config.onWaiting) return;
  const calls = (await readWaiting(journal, runId)).filter(
    ({ announced, reason }) => !announced && (reason === 'in_doubt' || !doubtsOnly),
  );
  if (calls.length === 0) return;

  const { job } = await orderOf(journal, runId);
  const told = await attempt(HOOK_TIMEOUT_MS, () =>
    config.onWaiting?.({ runId, job, waiting: calls.map(publicWaiting) }),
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
