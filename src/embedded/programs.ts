import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf } from '../base/errors.js';
import { EmbeddedError } from './error.js';
import { findOnPath, findPostgres, findTemporal } from './find-programs.js';
import { downloadTemporal, findConda, getCachePath, installFromConda } from './install.js';

/** The paths of the `postgres` and `temporal` executables. */
export interface Programs {
  postgres: string;
  temporal: string;
}

export interface InstallOptions {
  /** Receives a message about anything slow or unusual, such as an installation. */
  notify?: (line: string) => void;
  /** Asks for consent to use the system's package manager. Without this function, the package manager is not used. */
  confirm?: (question: string) => Promise<boolean>;
}

interface Dependency {
  title: string;
  find(): string | undefined;
  condaPackage: string;
  download?: () => Promise<void>;
  /** The command that installs the program, by the name of the system's package manager. */
  installCommands: Record<string, string>;
}

/** Finds both servers, and installs any that is missing. `postgresVersion` is the major version of existing data. */
export async function ensurePrograms(options: InstallOptions & { postgresVersion?: number } = {}): Promise<Programs> {
  return {
    postgres: await findOrInstall(createPostgresDependency(options.postgresVersion), options),
    temporal: await findOrInstall(TEMPORAL_DEPENDENCY, options),
  };
}

function createPostgresDependency(version: number | undefined): Dependency {
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  const packageName = (separator: string) => `postgresql${version ? separator + version : ''}`;
  return {
    title: version ? `PostgreSQL ${version} (the version of this project's data)` : 'PostgreSQL',
    find: () => findPostgres(version),
    condaPackage: packageName('='),
    installCommands: {
      brew: `brew install postgresql@${version ?? 17}`,
      'apt-get': `${sudo}apt-get update && ${sudo}apt-get install -y ${packageName('-')}`,
      dnf: `${sudo}dnf install -y ${packageName('')}-server`,
      apk: `${sudo}apk add ${packageName('')}`,
    },
  };
}

const TEMPORAL_DEPENDENCY: Dependency = {
  title: 'Temporal',
  find: findTemporal,
  condaPackage: 'temporalio-cli',
  download: downloadTemporal,
  installCommands: { brew: 'brew install temporal' },
};

async function findOrInstall(dependency: Dependency, { notify, confirm }: InstallOptions): Promise<string> {
  const { title, find, condaPackage, download, installCommands } = dependency;
  const failures: string[] = [];
  async function tryInstall(source: string, install: () => Promise<void>): Promise<string | undefined> {
    notify?.(`Installing ${title} from ${source}. This happens once.`);
    await install().catch((error) => failures.push(`From ${source}: ${messageOf(error)}`));
    return find();
  }

  const conda = findConda();
  const command = Object.entries(installCommands).find(([packageManager]) => findOnPath(packageManager))?.[1];
  let program = find();
  if (!program && conda) program = await tryInstall('conda-forge', () => installFromConda(conda, condaPackage));
  if (!program && download) program = await tryInstall('its GitHub release', download);
  if (!program && command && (await confirm?.(`${title} is not installed. Run "${command}"?`))) {
    program = await tryInstall("the system's packages", () => runInTerminal(command));
  }
  if (program) return program;

  const quotedPrefix = `'${getCachePath(condaPackage).replaceAll("'", "'\\''")}'`;
  const fix = command
    ? `Run: ${command}`
    : `With micromamba, run: micromamba create -p ${quotedPrefix} -c conda-forge ${condaPackage}`;
  throw new EmbeddedError([`${title} is not installed.`, ...failures, fix].join('\n'));
}

/** stdin is inherited because sudo may ask for a password. Output goes to stderr, to keep our stdout parseable. */
async function runInTerminal(command: string): Promise<void> {
  const [status] = await once(spawn(command, { shell: true, stdio: ['inherit', 2, 2] }), 'exit');
  if (status !== 0) throw new Error(`the command ended with status ${status}`);
}
