import { type Duration, toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import { checkId } from '../definitions/ids.js';
import { deleteRuns, listEndedBefore, lockCandidates, type PurgeCandidate, readPurgedAt } from '../journal/purge.js';
import type { ClientContext } from './context.js';
import { requireRun } from './runs.js';

/** Selects one run or batch by its id, or all runs and batches that ended at least `olderThan` ago. */
export type PurgeTarget = string | { olderThan: Duration };

export interface PurgeOptions {
  /** Reports what would be purged, and deletes nothing. */
  dryRun?: boolean;
}

export interface Purge {
  dryRun: boolean;
  /** The ids of the purged runs and batches. */
  purged: string[];
  /** The number of purged runs, including the items of batches. */
  runs: number;
  /** The runs and batches that are old enough, but cannot be purged yet. */
  kept: { id: string; reason: string }[];
}

const MAX_IDS_PER_TRANSACTION = 200;

const OBSTACLE_MESSAGES: Record<NonNullable<PurgeCandidate['obstacle']>, string> = {
  unfinished: 'It has not ended. Wait for it, or cancel it.',
  in_doubt: 'It has a write in doubt, which cannot be resolved without its record. Resolve the write first.',
  continued: 'Another run will continue its conversation, and has not begun yet. Wait for that run, or cancel it.',
};

export async function purge(context: ClientContext, target: PurgeTarget, options: PurgeOptions): Promise<Purge> {
  const { dryRun = false } = options;
  if (typeof target !== 'string') {
    return purgeAll(context, await listEndedBefore(context.journal, parseAge(target.olderThan)), dryRun);
  }

  checkId(target);
  const result = await purgeAll(context, [target], dryRun);
  if (result.kept[0]) throw new UsageError(`"${target}" cannot be purged. ${result.kept[0].reason}`);
  if (result.purged.length > 0 || (await readPurgedAt(context.journal, target))) return result;
  const { batchId } = await requireRun(context, target);
  throw new UsageError(`"${target}" is an item of the batch "${batchId}" and cannot be purged alone. Purge the batch.`);
}

/** A purge cannot be undone, so this rejects "30" and "6m", which may have been meant as days or months. */
export function parseAge(age: Duration): number {
  if (typeof age === 'string' && /^[\d.]+ *m?$/i.test(age)) {
    throw new UsageError(`The age "${age}" is ambiguous. Give its unit, as in 30min, 12h, 90d or 1y.`);
  }
  return toMilliseconds(age, 'The age');
}

async function purgeAll({ journal }: ClientContext, ids: string[], dryRun: boolean): Promise<Purge> {
  const allCandidates: PurgeCandidate[] = [];
  for (let from = 0; from < ids.length; from += MAX_IDS_PER_TRANSACTION) {
    await journal.transaction(async (sql) => {
      const candidates = await lockCandidates(sql, ids.slice(from, from + MAX_IDS_PER_TRANSACTION));
      const purgeable = candidates.flatMap(({ id, obstacle }) => (obstacle ? [] : id));
      if (!dryRun) await deleteRuns(sql, purgeable);
      allCandidates.push(...candidates);
    });
  }
  const purged = allCandidates.filter(({ obstacle }) => !obstacle);
  return {
    dryRun,
    purged: purged.map(({ id }) => id),
    runs: purged.reduce((sum, { runs }) => sum + runs, 0),
    kept: allCandidates.flatMap(({ id, obstacle }) => (obstacle ? { id, reason: OBSTACLE_MESSAGES[obstacle] } : [])),
  };
}
