import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { choosePorts } from '../dist/embedded/ports.js';
import { startPostgres } from '../dist/embedded/postgres.js';
import { ensurePrograms } from '../dist/embedded/programs.js';
import { startTemporal } from '../dist/embedded/temporal.js';

export type Services = Awaited<ReturnType<typeof startServices>>;

/** Starts a private PostgreSQL and Temporal, which can be restarted on the same ports. */
export async function startServices(directory: string) {
  const programs = await ensurePrograms({ notify: console.error });
  const ports = await choosePorts(directory);
  const start = {
    postgres: () => startPostgres({ program: programs.postgres, directory, port: ports.postgres }),
    temporal: () => startTemporal({ program: programs.temporal, directory, port: ports.temporal, uiPort: ports.ui }),
  };
  let [postgres, temporal] = await Promise.all([start.postgres(), start.temporal()]);

  return {
    endpoints: { databaseUrl: postgres.url, temporal: { address: temporal.address } },
    async query(text: string) {
      const db = new pg.Client(postgres.url);
      await db.connect();
      return (await db.query(text).finally(() => db.end())).rows;
    },
    /** SIGINT is an orderly shutdown. SIGQUIT is a crash, which the next start recovers from. */
    async restartPostgres(signal: 'SIGINT' | 'SIGQUIT', downMs: number) {
      process.kill(postgres.pid, signal);
      await Promise.all([postgres.exited, sleep(downMs)]);
      postgres = await start.postgres();
    },
    /** Stops Temporal with kill -9, and starts it again after `downMs`. */
    async restartTemporal(downMs: number) {
      await Promise.all([temporal.stop(), sleep(downMs)]);
      temporal = await start.temporal();
    },
    stop: () => Promise.all([postgres.stop(), temporal.stop()]),
  };
}
