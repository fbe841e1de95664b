import { execFileSync, spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { EmbeddedError } from './error.js';

/** A way to run PostgreSQL, which refuses root and insists on owning its data. */
export interface Account {
  /** Goes before the command. */
  prefix: string[];
  owner: number;
}

const NOBODY = 65534;

/** Both ways still reach a project or a program under /root, so no folder has to be opened to other users. */
const WAYS: Account[] = [
  {
    // Another user, who keeps root's access to files. Docker's default profile allows this.
    prefix: [
      'setpriv',
      `--reuid=${NOBODY}`,
      `--regid=${NOBODY}`,
      '--clear-groups',
      '--securebits=+no_setuid_fixup',
      '--inh-caps=+dac_override',
      '--ambient-caps=+dac_override',
    ],
    owner: NOBODY,
  },
  {
    // Root under another number, in a user namespace. This needs no capability.
    prefix: ['unshare', '--user', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`],
    owner: 0,
  },
];

export function postgresAccount(): Account {
  const uid = process.getuid?.();
  if (uid) return { prefix: [], owner: uid };
  const way = WAYS.find(({ prefix }) => spawnSync('env', [...prefix, 'true']).status === 0);
  if (way) return way;
  throw new EmbeddedError(
    'PostgreSQL does not run as root, and neither setpriv nor unshare (from util-linux) works here. ' +
      'Run the command as another user.',
  );
}

export function handOver(path: string, { owner }: Account): void {
  if (statSync(path).uid !== owner) execFileSync('chown', ['-R', String(owner), path]);
}
