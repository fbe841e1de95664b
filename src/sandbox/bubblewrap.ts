import { randomInt } from 'node:crypto';
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Installation } from './installation.js';
import { KB, type Limits, MB } from './settings.js';

// The rest of /usr stays hidden, because images keep applications in /usr/src and their settings in /usr/local/etc.
const SYSTEM_PATHS = [
  '/lib',
  '/lib64',
  '/usr/lib',
  '/usr/lib64',
  '/usr/share/zoneinfo',
  '/etc/ld.so.cache',
  '/etc/alternatives', // Debian links NumPy's BLAS through here.
];

/** Returns the command that starts Python under bubblewrap, and the user id that the driver must switch to, if any. */
export function buildBubblewrapCommand(python: Installation, limits: Limits) {
  const asRoot = process.getuid?.() === 0;
  const command = [
    ['bwrap', '--die-with-parent', '--new-session', '--hostname', 'sandbox', '--unsetenv', 'PATH'],
    ['--unshare-net', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
    ['--cap-drop', 'ALL'],
    asRoot ? ['--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID'] : ['--unshare-user', '--disable-userns'],
    ['--proc', '/proc', '--dev', '/dev', '--remount-ro', '/dev'],
    mountTmpfs('/dev/shm', limits.outputKb * KB + MB), // Holds output and `multiprocessing` locks.
    mountTmpfs('/tmp', limits.diskMb * MB),
    ...listVisiblePaths(python).map((path) => ['--dir', dirname(path), '--ro-bind-try', path, path]),
    mountExecutable(python.executable),
    ['--remount-ro', '/', '--chdir', '/tmp', '--', python.executable],
  ].flat();
  // The kernel counts processes by user and exempts root, even inside a user namespace. So each sandbox of a root
  // worker gets its own user id, from a range that neither systemd nor the default /etc/subuid uses.
  return asRoot ? { command, uid: randomInt(0x7000_0000, 0x7ffe_0000) } : { command };
}

function mountTmpfs(path: string, bytes: number): string[] {
  return ['--perms', '1777', '--size', String(Math.ceil(bytes)), '--tmpfs', path];
}

/** Lists the paths to mount read-only. A whole Python prefix is never mounted: it may be a home folder or a project. */
function listVisiblePaths({ prefixes }: Installation): string[] {
  const roots = prefixes.flatMap((prefix) => [prefix, realpathSync(prefix)]);
  const pythonPaths = roots.flatMap((root) => ['lib', 'lib64', 'pyvenv.cfg'].map((name) => join(root, name)));
  return [...new Set([...SYSTEM_PATHS, ...pythonPaths])];
}

/** Recreates the symbolic links to the executable, because Python follows them to find its standard library. */
function mountExecutable(path: string): string[] {
  const folder = ['--dir', dirname(path)];
  if (!lstatSync(path).isSymbolicLink()) return [...folder, '--ro-bind', path, path];
  const target = resolve(realpathSync(dirname(path)), readlinkSync(path));
  const isVisible = SYSTEM_PATHS.includes(dirname(path));
  return [...(isVisible ? [] : [...folder, '--symlink', target, path]), ...mountExecutable(target)];
}
