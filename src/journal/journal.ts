import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { messageOf, ServiceError, UsageError } from '../base/errors.js';

export interface Sql {
  query<Row extends object = never>(text: string, values?: unknown[]): Promise<Row[]>;
}

export interface Transaction extends Sql {
  connection: pg.PoolClient;
}

/** SQLSTATEs that say "not now": connection, failover, login, deadlock, resources, shutdown. */
const PASSING = /^(08|25006|25P03|28|3D|40|53|57|58)/;
/** The SQLSTATE with which the schema refuses a purged id. */
const PURGED_ID = 'DP001';
const RETRY_MS = 250;

/** Our counts and spans of time all fit a double. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

const statementNames = new Map<string, string>();

/** The connection to the journal's database. A failure to reach it is always a `ServiceError`. */
export class Journal implements Sql {
  /** A lone statement is tried again for this many milliseconds, so each must be safe to run twice. */
  retryForMs = 0;
  readonly #address: string;
  readonly #statements: pg.Pool;
  // Apart, so that slow transactional tools cannot starve the statements that keep runs alive.
  readonly #transactions: pg.Pool;

  constructor(url: string) {
    this.#address = addressOf(url);
    this.#statements = pool(url);
    this.#transactions = pool(url);
  }

  async query<Row extends object = never>(text: string, values: unknown[] = []): Promise<Row[]> {
    const giveUpAt = performance.now() + this.retryForMs;
    for (;;) {
      try {
        return await this.#run(this.#statements, text, values);
      } catch (error) {
        if (!(error instanceof ServiceError) || performance.now() >= giveUpAt || this.#statements.ending) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  async transaction<Result>(work: (sql: Transaction) => Promise<Result>): Promise<Result> {
    const connection = await this.#transactions.connect().catch((error) => this.#rethrow(error));
    const sql: Transaction = { connection, query: (text, values = []) => this.#run(connection, text, values) };
    let committed = false;
    try {
      await sql.query('begin isolation level read committed');
      const result = await work(sql);
      await sql.query('commit');
      committed = true;
      return result;
    } finally {
      // Closing the connection rolls back even a tool that is still running, and takes `db` away from it.
      connection.release(!committed);
    }
  }

  async close(): Promise<void> {
    if (!this.#statements.ending) await Promise.all([this.#statements.end(), this.#transactions.end()]);
  }

  async #run<Row extends object>(db: pg.Pool | pg.PoolClient, text: string, values: unknown[]): Promise<Row[]> {
    if (!statementNames.has(text)) statementNames.set(text, `durable_ptc_${statementNames.size}`);
    const statement = { name: statementNames.get(text), text, values, types };
    return (await db.query<Row>(statement).catch((error) => this.#rethrow(error))).rows;
  }

  #rethrow(error: unknown): never {
    if (error instanceof pg.DatabaseError && error.code === PURGED_ID) throw new UsageError(error.message);
    if (error instanceof pg.DatabaseError && !PASSING.test(error.code ?? '')) throw error;
    throw new ServiceError(
      `Cannot use PostgreSQL at ${this.#address} (${messageOf(error)}). Start it, or correct DURABLE_PTC_DATABASE_URL.`,
      { cause: error },
    );
  }
}

/** Where a URL points, without its password. */
function addressOf(url: string): string {
  try {
    const { host, port } = new pg.Client(url);
    return `${host}:${port}`;
  } catch (error) {
    const fix = 'Correct DURABLE_PTC_DATABASE_URL, and percent-encode any "#", "/" or "?" in its password.';
    throw new UsageError(`The journal's URL cannot be used (${messageOf(error)}). ${fix}`);
  }
}

function pool(connectionString: string): pg.Pool {
  // A connection's prepared statements go with it, so an idle one is kept for longer than by default.
  const timeouts = { connectionTimeoutMillis: 10_000, idleTimeoutMillis: 120_000 };
  const connections = new pg.Pool({ connectionString, ...timeouts, keepAlive: true });
  // A broken connection also fails the next statement on it, which is where the failure is handled.
  const ignore = () => {};
  return connections.on('error', ignore).on('connect', (connection) => connection.on('error', ignore));
}

/** A value for a `json` column, where nothing is SQL's null. */
export function json(value: unknown): string | null {
  return value === undefined || value === null ? null : JSON.stringify(value);
}

/**
 * SQL for an array parameter, hidden from the planner. If it saw the length, it would plan the statement anew each
 * time, which costs several times what running it does.
 */
export function list(parameter: string, type: 'text' | 'int'): string {
  return `(select ${parameter}::${type}[])::${type}[]`;
}

/** SQL for the milliseconds from now until an instant. Only the database's clock is trusted. */
export function msUntil(instant: string): string {
  return `(extract(epoch from ${instant} - clock_timestamp()) * 1000)`;
}

/** SQL for the instant a number of milliseconds from now. */
export function inMs(milliseconds: string): string {
  return `(clock_timestamp() + ${milliseconds}::float8 * interval '1 ms')`;
}
