import { createActivities } from '../activities/index.js';
import type { Config } from '../definitions/config.js';
import { backfillEffectDigests } from '../journal/backfill.js';
import { Journal } from '../journal/journal.js';
import { migrate } from '../journal/migrate.js';

/** During a database outage, an activity keeps trying to record its result for this long, and then gives up. */
const JOURNAL_RETRY_TIMEOUT_MS = 5 * 60_000;

/** Opens and migrates the journal. Returns the activities that use it, and a function that closes both. */
export async function openActivities(config: Config, databaseUrl: string) {
  const journal = new Journal(databaseUrl);
  await migrate(journal)
    .then(() => backfillEffectDigests(journal))
    .catch(async (error) => {
      await journal.close();
      throw error;
    });
  journal.retryForMs = JOURNAL_RETRY_TIMEOUT_MS;
  const { activities, close } = createActivities(config, journal);
  return {
    activities,
    async close() {
      close();
      await journal.close();
    },
  };
}
