import { readdir, readFile } from 'node:fs/promises';
import { UsageError } from '../definitions/errors.js';
import type { Journal, Sql } from './journal.js';

const FOLDER = new URL('./migrations/', import.meta.url);

/** Brings the schema up to date. Processes that start together take turns. */
export async function migrate(journal: Journal): Promise<void> {
  const files = (await readdir(FOLDER)).sort();
  const found = await version(journal);
  if (found > files.length) {
    throw new UsageError(
      `The journal has format ${found}, but this release knows ${files.length}. Upgrade durable-ptc.`,
    );
  }
  if (found === files.length) return;

  await journal.transaction(async (sql) => {
    await sql.query(`select pg_advisory_xact_lock(hashtext('durable_ptc.migrate'))`);
    await sql.connection.query(`
      create schema if not exists durable_ptc;
      create table if not exists durable_ptc._migrations (
        version integer primary key, applied_at timestamptz not null default now())`);
    for (const file of files.slice(await version(sql))) {
      await sql.connection.query(await readFile(new URL(file, FOLDER), 'utf8'));
      await sql.query('insert into durable_ptc._migrations (version) values ($1)', [Number.parseInt(file, 10)]);
    }
  });
}

async function version(sql: Sql): Promise<number> {
  const [table] = await sql.query(
    `select from pg_tables where schemaname = 'durable_ptc' and tablename = '_migrations'`,
  );
  if (!table) return 0;
  const [row] = await sql.query<{ version: number | null }>(
    'select max(version) as version from durable_ptc._migrations',
  );
  return row?.version ?? 0;
}
