import { type Duration, toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import { checkId } from '../definitions/ids.js';
import { deleteRuns, listEndedBefore, lockCandidates, type PurgeCandidate, readPurgedAt } from '../journal/purge.js';
import type { ClientContext } from './context.js';
import { requireOrder } from './runs.js';

/** The id of a run or a batch, or all that ended at least this long ago. */
export type PurgeTarget = string | { olderThan: Duration };

export interface PurgeOptions {
  /** Says what would go, and removes nothing. */
  dryRun?: boolean;
}

export interface Purge {
  dryRun: boolean;
  /** The ids of the runs and batches. */
  purged: string[];
  /** How many runs that is, with the items of batches. */
  runs: number;
  /** Those that are old enough, and must stay for now. */
  kept: { id: string; reason: string }[];
}

/** In one transaction. */
const CHUNK = 200;

const REASONS: Record<NonNullable<PurgeCandidate['obstacle']>, string> = {
  unfinished: 'It has not ended. Wait for it, or cancel it.',
  in_doubt: 'It has a write in doubt, and its record is needed to settle that. Resolve the write first.',
  continued: 'A run that continues it has yet to begin. Wait for that run, or cancel it.',
};

export async function purge(
  desk: ClientContext,
  target: PurgeTarget,
  { dryRun = false }: PurgeOptions,
): Promise<Purge> {
  if (typeof target !== 'string') {
    return purgeAll(desk, await listEndedBefore(desk.journal, parseAge(target.olderThan)), dryRun);
  }

  checkId(target);
  const outcome = await purgeAll(desk, [target], dryRun);
  if (outcome.kept[0]) throw new UsageError(`"${target}" cannot be purged. ${outcome.kept[0].reason}`);
  if (outcome.purged.length > 0 || (await readPurgedAt(desk.journal, target))) return outcome;
  const { batchId } = await requireOrder(desk, target);
  throw new UsageError(`"${target}" is an item of the batch "${batchId}", which must account for it. Purge the batch.`);
}

/** A purge cannot be undone, so an age that may have been meant as days or months is not taken for less. */
export function parseAge(age: Duration): number {
  if (typeof age === 'string' && /^[\d.]+ *m?$/i.test(age)) {
    throw new UsageError(`The age "${age}" could be read two ways. Give its unit, as in 30min, 12h, 90d or 1y.`);
  }
  return toMilliseconds(age, 'The age');
}

async function purgeAll({ journal }: ClientContext, ids: string[], dryRun: boolean): Promise<Purge> {
  const judged: PurgeCandidate[] = [];
  for (let from = 0; from < ids.length; from += CHUNK) {
    await journal.transaction(async (sql) => {
      const candidates = await lockCandidates(sql, ids.slice(from, from + CHUNK));
      const free = candidates.flatMap(({ id, obstacle }) => (obstacle ? [] : id));
      if (!dryRun) await deleteRuns(sql, free);
      judged.push(...candidates);
    });
  }
  const purged = judged.filter(({ obstacle }) => !obstacle);
  return {
    dryRun,
    purged: purged.map(({ id }) => id),
    runs: purged.reduce((sum, { runs }) => sum + runs, 0),
    kept: judged.flatMap(({ id, obstacle }) => (obstacle ? { id, reason: REASONS[obstacle] } : [])),
  };
}
