import { execFileSync, spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { EmbeddedError } from './error.js';

/** The user that PostgreSQL runs as. PostgreSQL refuses to run as root, and must own its data folder. */
export interface PostgresUser {
  /** A command that begins with these arguments runs as this user. */
  commandPrefix: string[];
  ownerUid: number;
}

const NOBODY = 65534;

/** Two ways for root to run PostgreSQL as another user. Both can read /root without a change to its permissions. */
const ROOT_ALTERNATIVES: PostgresUser[] = [
  {
    // This runs as another user who keeps root's access to files. Docker allows it by default.
    commandPrefix: [
      'setpriv',
      `--reuid=${NOBODY}`,
      `--regid=${NOBODY}`,
      '--clear-groups',
      '--securebits=+no_setuid_fixup',
      '--inh-caps=+dac_override',
      '--ambient-caps=+dac_override',
    ],
    ownerUid: NOBODY,
  },
  // This maps root to another uid in a user namespace, which needs no capability.
  { commandPrefix: ['unshare', '--user', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`], ownerUid: 0 },
];

export function choosePostgresUser(): PostgresUser {
  const uid = process.getuid?.();
  if (uid) return { commandPrefix: [], ownerUid: uid };
  const user = ROOT_ALTERNATIVES.find(({ commandPrefix }) => spawnSync('env', [...commandPrefix, 'true']).status === 0);
  if (user) return user;
  throw new EmbeddedError(
    'PostgreSQL does not run as root, and neither setpriv nor unshare (from util-linux) works here. ' +
      'Run the command as another user.',
  );
}

export function ensureOwner(path: string, { ownerUid }: PostgresUser): void {
  if (statSync(path).uid !== ownerUid) execFileSync('chown', ['-R', String(ownerUid), path]);
}
