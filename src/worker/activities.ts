import { createActivities } from '../activities/index.js';
import type { Config } from '../definitions/config.js';
import { Journal } from '../journal/journal.js';
import { migrate } from '../journal/migrate.js';

/** How long an activity that holds a result waits for the journal to come back, before it gives the result up. */
const PATIENCE_MS = 5 * 60_000;

export interface Equipment {
  activities: object;
  close(): Promise<void>;
}

/** Our activities, on a journal that is up to date. */
export async function equip(config: Config, databaseUrl: string): Promise<Equipment> {
  const journal = new Journal(databaseUrl);
  await migrate(journal).catch(async (error) => {
    await journal.close();
    throw error;
  });
  journal.retryForMs = PATIENCE_MS;
  const { activities, close } = createActivities(config, journal);
  return {
    activities,
    async close() {
      close();
      await journal.close();
    },
  };
}
