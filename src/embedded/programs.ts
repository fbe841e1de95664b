import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf } from '../base/errors.js';
import { EmbeddedError } from './error.js';
import { findPostgres, findTemporal, onPath } from './find.js';
import { cacheLink, downloadTemporal, findConda, installFromConda } from './install.js';
import type { ServicesOptions } from './services.js';

/** The paths of `postgres` and `temporal`. */
export interface Programs {
  postgres: string;
  temporal: string;
}

type Dialogue = Pick<ServicesOptions, 'notify' | 'confirm'>;

interface Need {
  title: string;
  find(): string | undefined;
  condaPackage: string;
  download?: () => Promise<void>;
  /** The command that installs it, for each of the system package managers that has it. */
  commands: Record<string, string>;
}

/** Finds both servers, and installs any that is missing. `postgresVersion` is the major version of existing data. */
export async function ensurePrograms(options: Dialogue & { postgresVersion?: number } = {}): Promise<Programs> {
  return {
    postgres: await ensure(postgres(options.postgresVersion), options),
    temporal: await ensure(TEMPORAL, options),
  };
}

function postgres(version: number | undefined): Need {
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  const versioned = (separator: string) => `postgresql${version ? separator + version : ''}`;
  return {
    title: version ? `PostgreSQL ${version} (the version of this project's data)` : 'PostgreSQL',
    find: () => findPostgres(version),
    condaPackage: versioned('='),
    commands: {
      brew: `brew install postgresql@${version ?? 17}`,
      'apt-get': `${sudo}apt-get update && ${sudo}apt-get install -y ${versioned('-')}`,
      dnf: `${sudo}dnf install -y ${versioned('')}-server`,
      apk: `${sudo}apk add ${versioned('')}`,
    },
  };
}

const TEMPORAL: Need = {
  title: 'Temporal',
  find: findTemporal,
  condaPackage: 'temporalio-cli',
  download: downloadTemporal,
  commands: { brew: 'brew install temporal' },
};

async function ensure(need: Need, { notify, confirm }: Dialogue): Promise<string> {
  const present = need.find();
  if (present) return present;

  const failures: string[] = [];
  async function attempt(source: string, install: () => Promise<void>): Promise<string | undefined> {
    notify?.(`Installing ${need.title} from ${source}. This happens once.`);
    await install().catch((error) => failures.push(`From ${source}: ${messageOf(error)}`));
    return need.find();
  }

  const conda = findConda();
  const command = Object.entries(need.commands).find(([manager]) => onPath(manager))?.[1];
  let program = conda && (await attempt('conda-forge', () => installFromConda(conda, need.condaPackage)));
  if (!program && need.download) program = await attempt("its makers' site", need.download);
  if (!program && command && (await confirm?.(`${need.title} is not installed. Run "${command}"?`))) {
    program = await attempt("the system's packages", () => runInTerminal(command));
  }
  if (program) return program;

  const fix = command
    ? `Run: ${command}`
    : `With micromamba, run: micromamba create -p ${quote(cacheLink(need.condaPackage))} -c conda-forge ${need.condaPackage}`;
  throw new EmbeddedError([`${need.title} is not installed.`, ...failures, fix].join('\n'));
}

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** sudo may ask for a password. The output goes to stderr, because stdout is kept for a command's result. */
async function runInTerminal(command: string): Promise<void> {
  const [status] = await once(spawn(command, { shell: true, stdio: ['inherit', 2, 2] }), 'exit');
  if (status !== 0) throw new Error(`the command ended with status ${status}`);
}
