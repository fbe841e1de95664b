import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';

const MIN_POSTGRES_VERSION = 14;

/** Debian, Red Hat, Homebrew and Postgres.app install PostgreSQL outside the PATH, in one folder for each version. */
const POSTGRES_LOCATIONS: [parent: string, prefix: string][] = [
  ['/usr/lib/postgresql', ''],
  ['/usr', 'pgsql-'],
  ['/opt/homebrew/opt', 'postgresql'],
  ['/usr/local/opt', 'postgresql'],
  ['/home/linuxbrew/.linuxbrew/opt', 'postgresql'],
  ['/Applications/Postgres.app/Contents/Versions', ''],
];

/** Returns the folder of symlinks to the programs that durable-ptc installed. A user's projects share it. */
export const getCacheFolder = () => join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'durable-ptc');

const listPathFolders = () => (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);

export const findOnPath = (name: string): string | undefined => findIn(listPathFolders(), name)[0];

/** Prefers the cached Temporal to one on the PATH, because the dev server cannot migrate another release's data. */
export const findTemporal = (): string | undefined =>
  findIn([...listBinFolders(getCacheFolder(), 'temporal'), ...listPathFolders()], 'temporal')[0];

/** Finds a PostgreSQL server of the given major version. Without a version, any supported version is accepted. */
export function findPostgres(version?: number): string | undefined {
  const folders = [
    ...listPathFolders(),
    ...POSTGRES_LOCATIONS.flatMap(([parent, prefix]) => listBinFolders(parent, prefix)),
    ...listBinFolders(getCacheFolder(), 'postgresql'),
  ];
  return findIn(folders, 'postgres')
    .map((program) => realpathSync(program))
    .filter((program) => isExecutable(join(dirname(program), 'initdb')))
    .find((path) => (version ? readMajorVersion(path) === version : readMajorVersion(path) >= MIN_POSTGRES_VERSION));
}

function readMajorVersion(program: string): number {
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8' });
  return Number(/\(PostgreSQL\) (\d+)/.exec(stdout)?.[1]);
}

/** Returns the paths that match `<parent>/<prefix>…/bin`, newest version first. */
function listBinFolders(parent: string, prefix: string): string[] {
  const names = existsSync(parent) ? readdirSync(parent).sort().reverse() : [];
  return names.filter((name) => name.startsWith(prefix)).map((name) => join(parent, name, 'bin'));
}

const findIn = (folders: string[], name: string) => folders.map((folder) => join(folder, name)).filter(isExecutable);

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
