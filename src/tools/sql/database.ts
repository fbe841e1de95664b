import type { ClientBase, Pool } from 'pg';

export type Reader = <T>(signal: AbortSignal, work: (db: ClientBase) => Promise<T>) => Promise<T>;

const CONNECT_TIMEOUT = 30_000;

// pg emits an error for a lost connection, which would end the process. A query that needs it rejects as well.
const ignore = () => {};

/** Gives a function that does its work in a read-only transaction, and leaves no trace on the connection. */
export function reader(connectionString: string, limits: { timeout: number; concurrency: number }): Reader {
  const settings = {
    connectionString,
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    fallback_application_name: 'durable-ptc sqlTool',
  };
  // The lock timeout comes first, so that a busy table is not taken for a slow query.
  const begin = `BEGIN READ ONLY;
    SET LOCAL statement_timeout = ${limits.timeout}; SET LOCAL lock_timeout = ${Math.ceil(limits.timeout / 2)};
    SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = iso_8601; SET LOCAL extra_float_digits = 3`;
  let pool: Pool | undefined;

  async function connect() {
    const { Pool } = await import('pg');
    pool ??= new Pool({ ...settings, max: limits.concurrency, allowExitOnIdle: true })
      .on('error', ignore)
      .on('connect', (client) => client.on('error', ignore));
    return pool.connect();
  }

  /** PostgreSQL goes on with a query whose client has gone, until it next has something to send. */
  async function cancel(pid: number) {
    const { Client } = await import('pg');
    const client = new Client(settings).on('error', ignore);
    await client.connect();
    await client.query('SELECT pg_cancel_backend($1)', [pid]).finally(() => client.end());
  }

  return async (signal, work) => {
    signal.throwIfAborted();
    const db = await connect();
    let pid: number | undefined;
    const stop = () => {
      void db.end();
      // If this fails too, the statement timeout ends the query.
      if (pid) cancel(pid).catch(ignore);
    };
    signal.addEventListener('abort', stop);
    try {
      signal.throwIfAborted();
      await db.query(begin);
      pid = (await db.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid;
      return await work(db);
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      const clean = await reset(db);
      signal.removeEventListener('abort', stop);
      db.release(!clean || signal.aborted);
    }
  };
}

async function reset(db: ClientBase): Promise<boolean> {
  try {
    await db.query('ROLLBACK');
    // A session's advisory locks and prepared statements outlive a rollback.
    await db.query('DISCARD ALL');
    return true;
  } catch {
    return false;
  }
}
