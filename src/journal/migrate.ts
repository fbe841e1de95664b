import { readdir, readFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../base/errors.js';
import type { Journal, Sql, Transaction } from './journal.js';

const MIGRATIONS_FOLDER = new URL('./migrations/', import.meta.url);
const INSUFFICIENT_PRIVILEGE = '42501';

/** Brings the schema up to date. An advisory lock makes processes that start together migrate one at a time. */
export async function migrate(journal: Journal): Promise<void> {
  const files = (await readdir(MIGRATIONS_FOLDER)).sort();
  try {
    const version = await readSchemaVersion(journal, files);
    if (version < files.length) await journal.transaction((sql) => applyMigrations(sql, files));
  } catch (error) {
    if (Object(error).code !== INSUFFICIENT_PRIVILEGE) throw error;
    throw new UsageError(
      `The journal's role lacks a privilege (${messageOf(error)}). Let it own the schema: create schema durable_ptc authorization ROLE`,
    );
  }
}

async function applyMigrations(sql: Transaction, files: string[]): Promise<void> {
  await sql.query(`select pg_advisory_xact_lock(hashtext('durable_ptc.migrate'))`);
  await checkEncoding(sql);
  // `if not exists` would need the privilege to create schemas, even if an administrator has created this schema.
  const [schema] = await sql.query(`select from pg_namespace where nspname = 'durable_ptc'`);
  if (!schema) await sql.query('create schema durable_ptc');
  await sql.query(`create table if not exists durable_ptc._migrations (
    version integer primary key, applied_at timestamptz not null default now())`);
  for (const file of files.slice(await readSchemaVersion(sql, files))) {
    await sql.connection.query(await readFile(new URL(file, MIGRATIONS_FOLDER), 'utf8'));
    await sql.query('insert into durable_ptc._migrations (version) values ($1)', [Number.parseInt(file, 10)]);
  }
}

/** With any other encoding, PostgreSQL could reject text in the middle of a run, such as the result of a write. */
async function checkEncoding(sql: Sql): Promise<void> {
  const [{ encoding = '' } = {}] = await sql.query<{ encoding: string }>('select getdatabaseencoding() as encoding');
  if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return;
  throw new UsageError(`The journal's database has the encoding ${encoding}. Use a database with UTF8.`);
}

async function readSchemaVersion(sql: Sql, files: string[]): Promise<number> {
  const [table] = await sql.query(
    `select from pg_tables where schemaname = 'durable_ptc' and tablename = '_migrations'`,
  );
  if (!table) return 0;
  const [{ version = 0 } = {}] = await sql.query<{ version: number }>(
    'select coalesce(max(version), 0) as version from durable_ptc._migrations',
  );
  if (version <= files.length) return version;
  throw new UsageError(
    `The journal's schema is at version ${version}, but this release supports up to ${files.length}. Upgrade durable-ptc.`,
  );
}
