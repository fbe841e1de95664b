import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startChildServer } from './child-server.js';
import { writeFileAtomically } from './folder.js';
import { choosePostgresUser, ensureOwner, type PostgresUser } from './postgres-user.js';

const SETTINGS = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_connections=300'];

const getDataFolder = (directory: string) => join(directory, 'postgres');
const getPasswordFile = (directory: string) => join(directory, 'postgres.password');

/** Returns the major version that created the folder's database, if any. No other major version can open it. */
export function readDataVersion(directory: string): number | undefined {
  const file = join(getDataFolder(directory), 'PG_VERSION');
  return existsSync(file) ? Number(readFileSync(file, 'utf8')) : undefined;
}

/** Starts PostgreSQL on the folder's database, creating it if needed, and waits until the server accepts queries. */
export async function startPostgres(options: { program: string; directory: string; port: number }) {
  const { program, port } = options;
  const directory = resolve(options.directory);
  const dataFolder = getDataFolder(directory);
  const user = choosePostgresUser();
  if (!readDataVersion(directory)) await createDatabase(join(dirname(program), 'initdb'), directory, user);
  const password = readFileSync(getPasswordFile(directory), 'utf8').trim();

  ensureOwner(dataFolder, user);
  // PostgreSQL refuses to start if any live process has the pid in its lock file, but after a crash that pid may belong
  // to an unrelated process. Removing the file is safe: PostgreSQL also detects a second server by shared memory.
  if (!isServerRunning(dataFolder)) rmSync(join(dataFolder, 'postmaster.pid'), { force: true });

  const settings = [...SETTINGS, `port=${port}`].flatMap((setting) => ['-c', setting]);
  const server = await startChildServer({
    ...getProcessOptions(directory),
    command: [...user.commandPrefix, program, '-D', dataFolder, ...settings],
    isReady({ pid }) {
      const lock = readLockFile(dataFolder);
      return lock.pid === pid && lock.status === 'ready';
    },
  });
  return { ...server, url: `postgresql://postgres:${password}@127.0.0.1:${port}/postgres?sslmode=disable` };
}

/** Waits for a server that is shutting down because its supervisor was killed. Its last checkpoint can be slow. */
export async function waitForShutdown(directory: string): Promise<void> {
  const dataFolder = getDataFolder(directory);
  while (readLockFile(dataFolder).status === 'stopping' && isServerRunning(dataFolder)) await sleep(20);
}

/** SIGINT is PostgreSQL's fast shutdown: it ends the sessions and writes a checkpoint. */
const getProcessOptions = (directory: string) =>
  ({ name: 'PostgreSQL', directory, log: join(directory, 'postgres.log'), stopSignal: 'INT' }) as const;

/** Builds the database in a staging folder and renames it, so that an interrupted start leaves no broken database. */
async function createDatabase(initdb: string, directory: string, user: PostgresUser): Promise<void> {
  const stagingRoot = `${getDataFolder(directory)}.new`;
  const removeStagingRoot = () => rmSync(stagingRoot, { recursive: true, force: true, maxRetries: 5 });
  removeStagingRoot();
  mkdirSync(stagingRoot, { recursive: true, mode: 0o700 });
  // An interrupted initdb deletes its folder as it exits, so the next initdb must not use the same name.
  const stagingFolder = mkdtempSync(join(stagingRoot, 'data-'));
  ensureOwner(stagingFolder, user);
  const passwordFile = getPasswordFile(directory);
  writeFileAtomically(passwordFile, randomBytes(24).toString('hex'));
  const settings = ['--username=postgres', '--auth=scram-sha-256', '--encoding=UTF8', '--no-locale'];
  await startChildServer({
    ...getProcessOptions(directory),
    command: [...user.commandPrefix, initdb, `--pgdata=${stagingFolder}`, `--pwfile=${passwordFile}`, ...settings],
    isReady: ({ exitCode }) => exitCode === 0,
  });
  renameSync(stagingFolder, getDataFolder(directory));
  removeStagingRoot();
}

/** postmaster.pid has the server's pid on its first line and its status on the eighth. */
function readLockFile(dataFolder: string): { pid: number; status: string | undefined } {
  const lines = readFileOrEmpty(join(dataFolder, 'postmaster.pid')).split('\n');
  return { pid: Number(lines[0]), status: lines[7]?.trim() };
}

const isServerRunning = (dataFolder: string) => readCommandLine(readLockFile(dataFolder).pid).includes(dataFolder);

function readCommandLine(pid: number): string {
  if (!pid) return '';
  if (process.platform === 'linux') return readFileOrEmpty(`/proc/${pid}/cmdline`);
  return spawnSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' }).stdout;
}

function readFileOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
