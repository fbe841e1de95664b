import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';

const OLDEST_POSTGRES = 14;

/** Where packages keep PostgreSQL off the PATH, a folder for each version: Debian, Red Hat, Homebrew, Postgres.app. */
const POSTGRES_HOMES: [parent: string, prefix: string][] = [
  ['/usr/lib/postgresql', ''],
  ['/usr', 'pgsql-'],
  ['/opt/homebrew/opt', 'postgresql'],
  ['/usr/local/opt', 'postgresql'],
  ['/home/linuxbrew/.linuxbrew/opt', 'postgresql'],
  ['/Applications/Postgres.app/Contents/Versions', ''],
];

/** Holds the programs that were installed for this user, one link for each, shared by all projects. */
export const cacheFolder = () => join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'durable-ptc');

const pathFolders = () => (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);

export const onPath = (name: string): string | undefined => programsIn(pathFolders(), name)[0];

/** A cached Temporal comes first: it made the data, and the dev server does not migrate another release's tables. */
export const findTemporal = (): string | undefined =>
  programsIn([...binFolders(cacheFolder(), 'temporal'), ...pathFolders()], 'temporal')[0];

/** Finds a PostgreSQL server of the given major version, or else of any that is recent enough. */
export function findPostgres(version?: number): string | undefined {
  const folders = [
    ...pathFolders(),
    ...POSTGRES_HOMES.flatMap(([parent, prefix]) => binFolders(parent, prefix)),
    ...binFolders(cacheFolder(), 'postgresql'),
  ];
  return programsIn(folders, 'postgres')
    .map((program) => realpathSync(program))
    .filter((program) => isProgram(join(dirname(program), 'initdb')))
    .find((program) => (version ? majorVersion(program) === version : majorVersion(program) >= OLDEST_POSTGRES));
}

function majorVersion(program: string): number {
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8' });
  return Number(/\(PostgreSQL\) (\d+)/.exec(stdout)?.[1]);
}

/** The bin folders of a folder's children, newest version first. */
function binFolders(parent: string, prefix: string): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((name) => name.startsWith(prefix))
    .sort()
    .reverse()
    .map((name) => join(parent, name, 'bin'));
}

const programsIn = (folders: string[], name: string) => folders.map((folder) => join(folder, name)).filter(isProgram);

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
