import type { ClientBase, Pool } from 'pg';

type RunReadOnly = <T>(signal: AbortSignal, work: (db: ClientBase) => Promise<T>) => Promise<T>;

const CONNECT_TIMEOUT_MS = 30_000;

// When a connection is lost, pg emits an error that would crash the process. The affected query also rejects.
const ignore = () => {};

/** Returns a function that runs `work` in a read-only transaction, and resets the connection afterwards. */
export function createReadOnlyRunner(connectionString: string, timeoutMs: number, poolSize: number): RunReadOnly {
  const settings = {
    connectionString,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    fallback_application_name: 'durable-ptc sqlTool',
  };
  // lock_timeout is shorter than statement_timeout, so that a locked table is not mistaken for a slow query.
  const beginSql = `BEGIN READ ONLY;
    SET LOCAL statement_timeout = ${timeoutMs}; SET LOCAL lock_timeout = ${Math.ceil(timeoutMs / 2)};
    SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = iso_8601; SET LOCAL extra_float_digits = 3`;
  let pool: Pool | undefined;

  async function connect() {
    const { Pool } = await import('pg');
    pool ??= new Pool({ ...settings, max: poolSize, allowExitOnIdle: true })
      .on('error', ignore)
      .on('connect', (client) => client.on('error', ignore));
    return pool.connect();
  }

  /** PostgreSQL keeps running a query after its client disconnects, until it next has something to send. */
  async function cancelQuery(pid: number) {
    const { Client } = await import('pg');
    const client = new Client(settings).on('error', ignore);
    await client.connect();
    await client.query('SELECT pg_cancel_backend($1)', [pid]).finally(() => client.end());
  }

  return async (signal, work) => {
    signal.throwIfAborted();
    const db = await connect();
    let pid: number | undefined;
    const onAbort = () => {
      void db.end();
      // If the cancellation fails, the statement timeout ends the query.
      if (pid) cancelQuery(pid).catch(ignore);
    };
    signal.addEventListener('abort', onAbort);
    try {
      signal.throwIfAborted();
      await db.query(beginSql);
      pid = (await db.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid;
      return await work(db);
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      const isReusable = await resetConnection(db);
      signal.removeEventListener('abort', onAbort);
      db.release(!isReusable || signal.aborted);
    }
  };
}

/** Returns whether the reset succeeded, in which case the connection can be reused. */
async function resetConnection(db: ClientBase): Promise<boolean> {
  try {
    await db.query('ROLLBACK');
    // A session's advisory locks and prepared statements outlive a rollback.
    await db.query('DISCARD ALL');
    return true;
  } catch {
    return false;
  }
}
