import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { messageOf, ServiceError, UsageError } from '../base/errors.js';

export interface Sql {
  query<Row extends object = never>(text: string, values?: unknown[]): Promise<Row[]>;
}

export interface Transaction extends Sql {
  connection: pg.PoolClient;
}

/**
 * Errors that a retry may fix: a lost connection, a failover, a failed login, a missing database, a deadlock, low
 * resources or a shutdown.
 */
const TRANSIENT_SQLSTATES = /^(08|25006|25P03|28|3D|40|53|57|58)/;
/** A trigger in the schema raises this when a purged id is used again. */
const PURGED_ID_SQLSTATE = 'DP001';
const RETRY_INTERVAL_MS = 250;

/** By default pg returns these types as strings. All of our counts and durations fit in a JavaScript number. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

const statementNames = new Map<string, string>();

/** The connection to the journal's database. A failure to reach it is always a `ServiceError`. */
export class Journal implements Sql {
  /** How long a statement outside a transaction is retried. Every such statement must therefore be idempotent. */
  retryForMs = 0;
  readonly #address: string;
  readonly #statementPool: pg.Pool;
  // Transactions have their own pool, so that slow transactional tools cannot starve the statements that runs need.
  readonly #transactionPool: pg.Pool;

  constructor(url: string) {
    this.#address = parseAddress(url);
    this.#statementPool = createPool(url);
    this.#transactionPool = createPool(url);
  }

  async query<Row extends object = never>(text: string, values: unknown[] = []): Promise<Row[]> {
    const deadline = performance.now() + this.retryForMs;
    for (;;) {
      try {
        return await this.#run(this.#statementPool, text, values);
      } catch (error) {
        const canRetry = error instanceof ServiceError && performance.now() < deadline && !this.#statementPool.ending;
        if (!canRetry) throw error;
        await sleep(RETRY_INTERVAL_MS);
      }
    }
  }

  async transaction<Result>(work: (sql: Transaction) => Promise<Result>): Promise<Result> {
    const connection = await this.#transactionPool.connect().catch((error) => this.#rethrow(error));
    const sql: Transaction = { connection, query: (text, values = []) => this.#run(connection, text, values) };
    let committed = false;
    try {
      await sql.query('begin isolation level read committed');
      const result = await work(sql);
      await sql.query('commit');
      committed = true;
      return result;
    } finally {
      // Closing the connection rolls back, and stops a tool that is still running from using its `db`.
      connection.release(!committed);
    }
  }

  async close(): Promise<void> {
    if (!this.#statementPool.ending) await Promise.all([this.#statementPool.end(), this.#transactionPool.end()]);
  }

  async #run<Row extends object>(db: pg.Pool | pg.PoolClient, text: string, values: unknown[]): Promise<Row[]> {
    if (!statementNames.has(text)) statementNames.set(text, `durable_ptc_${statementNames.size}`);
    const statement = { name: statementNames.get(text), text, values, types };
    return (await db.query<Row>(statement).catch((error) => this.#rethrow(error))).rows;
  }

  #rethrow(error: unknown): never {
    if (error instanceof pg.DatabaseError && error.code === PURGED_ID_SQLSTATE) throw new UsageError(error.message);
    if (error instanceof pg.DatabaseError && !TRANSIENT_SQLSTATES.test(error.code ?? '')) throw error;
    throw new ServiceError(
      `Cannot use PostgreSQL at ${this.#address} (${messageOf(error)}). Start it, or correct DURABLE_PTC_DATABASE_URL.`,
      { cause: error },
    );
  }
}

/** Returns the URL's host and port. Unlike the URL, they hold no password and can be shown in a message. */
function parseAddress(url: string): string {
  try {
    const { host, port } = new pg.Client(url);
    return `${host}:${port}`;
  } catch (error) {
    const fix = 'Correct DURABLE_PTC_DATABASE_URL, and percent-encode any "#", "/" or "?" in its password.';
    throw new UsageError(`The journal's URL cannot be used (${messageOf(error)}). ${fix}`);
  }
}

function createPool(connectionString: string): pg.Pool {
  // Closing a connection discards its prepared statements, so idle connections stay open for longer than by default.
  const timeouts = { connectionTimeoutMillis: 10_000, idleTimeoutMillis: 120_000 };
  const connections = new pg.Pool({ connectionString, ...timeouts, keepAlive: true });
  // These events can be ignored: a broken connection also fails its next statement, and the error is handled there.
  const ignore = () => {};
  return connections.on('error', ignore).on('connect', (connection) => connection.on('error', ignore));
}

/** Serializes a value for a `json` column. Both undefined and null become SQL's null. */
export function json(value: unknown): string | null {
  return value === undefined || value === null ? null : JSON.stringify(value);
}

/**
 * Returns SQL for an array parameter that the planner cannot inspect. If it saw the array's length, it would plan the
 * statement again on every execution, which costs several times as much as running it.
 */
export function arrayParam(parameter: string, type: 'text' | 'int'): string {
  return `(select ${parameter}::${type}[])::${type}[]`;
}

/** Returns SQL for the milliseconds until a timestamp. It uses the database's clock, since workers' clocks differ. */
export function msUntil(timestamp: string): string {
  return `(extract(epoch from ${timestamp} - clock_timestamp()) * 1000)`;
}

/** Returns SQL for the timestamp that is a number of milliseconds from now. */
export function msFromNow(milliseconds: string): string {
  return `(clock_timestamp() + ${milliseconds}::float8 * interval '1 ms')`;
}

/** Returns SQL that formats a timestamp as ISO 8601 text. */
export function toIso(timestamp: string): string {
  return `to_char(${timestamp} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
}
