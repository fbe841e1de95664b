// A sample sales database, which is kept on the embedded PostgreSQL, beside this example's journal.

import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { openServices } from '../../dist/embedded/services.js';

export const CREATE_SAMPLE_SALES = `
  create table if not exists invoice as
  select n as invoice_id,
    1 + n * n % 59 as customer_id,
    (array['Brazil', 'Canada', 'France', 'India', 'Japan'])[1 + n * n % 59 % 5] as billing_country,
    (20 + n * 7919 % 48000 / 100.0)::numeric(10, 2) as total
  from generate_series(1, 5000) as n`;

/** Returns the database's URL. The server stops when this process exits. */
export async function startSampleDatabase(): Promise<string> {
  const directory = fileURLToPath(new URL('.durable-ptc', import.meta.url));
  const { databaseUrl } = await openServices({ directory, notify: console.error });
  const db = new pg.Client(databaseUrl);
  await db.connect();
  await db.query(CREATE_SAMPLE_SALES).finally(() => db.end());
  return databaseUrl;
}
