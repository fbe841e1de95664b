import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Server, startTethered } from './child-server.js';
import { writeWhole } from './folder.js';
import { type Account, handOver, postgresAccount } from './not-root.js';

export interface Postgres extends Server {
  url: string;
}

const SETTINGS = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_connections=300'];

/** The major version that made the database in a folder, if there is one. No other major version can open it. */
export function dataVersion(directory: string): number | undefined {
  const file = join(directory, 'postgres', 'PG_VERSION');
  return existsSync(file) ? Number(readFileSync(file, 'utf8')) : undefined;
}

/** Starts PostgreSQL on the database in a folder, which is created if need be, and waits until it takes queries. */
export async function startPostgres(options: { program: string; directory: string; port: number }): Promise<Postgres> {
  const { program, port } = options;
  const directory = resolve(options.directory);
  const data = join(directory, 'postgres');
  const passwordFile = join(directory, 'postgres.password');
  const account = postgresAccount();
  if (!dataVersion(directory)) await createDatabase({ program, directory, data, passwordFile, account });
  const password = readFileSync(passwordFile, 'utf8').trim();

  handOver(data, account);
  // PostgreSQL takes any live process with the pid in its lock file for a running server, though after a crash the pid
  // may be a stranger's. Its check of shared memory still keeps a second server out once the file is removed.
  if (!isServed(data)) rmSync(join(data, 'postmaster.pid'), { force: true });

  const settings = [...SETTINGS, `port=${port}`].flatMap((setting) => ['-c', setting]);
  const { pid, exited, stop, until } = await run(directory, [...account.prefix, program, '-D', data, ...settings]);
  await until(() => {
    const lock = readLock(data);
    return lock.pid === pid && lock.status === 'ready';
  });
  return { pid, exited, stop, url: `postgresql://postgres:${password}@127.0.0.1:${port}/postgres?sslmode=disable` };
}

/** Waits for a server that is shutting down, as one does whose supervisor was killed. Its checkpoint can take long. */
export async function awaitShutdown(directory: string): Promise<void> {
  const data = join(directory, 'postgres');
  while (readLock(data).status === 'stopping' && isServed(data)) await sleep(20);
}

/** SIGINT is PostgreSQL's fast shutdown: it ends the sessions and writes a checkpoint. */
const run = (directory: string, command: string[]) =>
  startTethered({ name: 'PostgreSQL', command, directory, log: join(directory, 'postgres.log'), stopSignal: 'INT' });

/** The database gets its name only once it is whole, so an interrupted first start leaves no broken one. */
async function createDatabase(options: {
  program: string;
  directory: string;
  data: string;
  passwordFile: string;
  account: Account;
}): Promise<void> {
  const { program, directory, data, passwordFile, account } = options;
  const drafts = `${data}.new`;
  const discardDrafts = () => rmSync(drafts, { recursive: true, force: true, maxRetries: 5 });
  discardDrafts();
  mkdirSync(drafts, { recursive: true, mode: 0o700 });
  // An interrupted initdb removes its folder as it goes, so the next one must not use the same name.
  const draft = mkdtempSync(join(drafts, 'data-'));
  handOver(draft, account);
  writeWhole(passwordFile, randomBytes(24).toString('hex'));
  const initdb = await run(directory, [
    ...account.prefix,
    join(dirname(program), 'initdb'),
    `--pgdata=${draft}`,
    `--pwfile=${passwordFile}`,
    '--username=postgres',
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--no-locale',
  ]);
  await initdb.until(initdb.succeeded);
  renameSync(draft, data);
  discardDrafts();
}

/** postmaster.pid has the server's pid on its first line and its status on the eighth. */
function readLock(data: string): { pid: number; status: string | undefined } {
  const lines = readIfThere(join(data, 'postmaster.pid')).split('\n');
  return { pid: Number(lines[0]), status: lines[7]?.trim() };
}

const isServed = (data: string) => commandOf(readLock(data).pid).includes(data);

function commandOf(pid: number): string {
  if (!pid) return '';
  if (process.platform === 'linux') return readIfThere(`/proc/${pid}/cmdline`);
  return spawnSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' }).stdout;
}

function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
