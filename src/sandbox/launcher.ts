import type { Sandbox } from '../definitions/config.js';
import { buildBubblewrapCommand } from './bubblewrap.js';
import { findPython } from './installation.js';
import { type Limits, SandboxUnavailableError } from './settings.js';

export interface Launcher {
  /** The last argument is a Python executable. */
  command: string[];
  env: NodeJS.ProcessEnv;
  /** The limit on processes. It is set only if the kernel counts the sandbox's processes separately from all others. */
  processes?: number;
  uid?: number;
  /** Whether the sandbox is known to have a disk and process ids of its own. */
  ownNamespaces?: true;
  /** The advice to show the user if the sandbox does not start. */
  fix: string;
}

const BUBBLEWRAP_FIX =
  'Local execution needs Linux and bubblewrap 0.8 or later on the PATH (`apt-get install bubblewrap` or ' +
  '`micromamba install -c conda-forge bubblewrap`), and permission to create namespaces. ' +
  'Otherwise, set sandbox.command to another launcher, such as Docker: see docs/reference/sandbox.md.';

export async function chooseLauncher(sandbox: Sandbox, limits: Limits): Promise<Launcher> {
  const { command, python, dangerouslyRunWithoutIsolation } = sandbox;
  if (command) {
    if (command.length === 0 || python !== undefined || dangerouslyRunWithoutIsolation) {
      throw new SandboxUnavailableError(
        'sandbox.command must end in a Python executable, and cannot be combined with sandbox.python or ' +
          'sandbox.dangerouslyRunWithoutIsolation.',
      );
    }
    const fix = 'Check that sandbox.command ends in Python 3.10 or later and forwards stdin (`docker run -i`).';
    return { command, env: buildEnvironment(LAUNCHER_VARIABLES), fix };
  }
  const installation = await findPython(python);
  if (dangerouslyRunWithoutIsolation) {
    const fix = 'Check sandbox.python and sandbox.limits.';
    return { command: [installation.executable], env: buildEnvironment(/^(PATH|TMPDIR)$/), fix };
  }
  const bwrap = buildBubblewrapCommand(installation, limits);
  const processes = Math.ceil(limits.processes);
  return { ...bwrap, env: buildEnvironment(/^PATH$/), processes, ownNamespaces: true, fix: BUBBLEWRAP_FIX };
}

/** A launcher may pass its environment to the cell, so it gets only what it needs to find a container engine. */
const LAUNCHER_VARIABLES = /^(PATH|HOME|TMPDIR|KUBECONFIG|DBUS_SESSION_BUS_ADDRESS|(DOCKER|CONTAINERS?|XDG)_.*)$/;

function buildEnvironment(inherited: RegExp): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name))),
    PYTHONHASHSEED: '0',
    PYTHONUTF8: '1',
    // By default, glibc and numeric libraries reserve address space and start threads for every core.
    MALLOC_ARENA_MAX: '1',
    OMP_NUM_THREADS: '1',
  };
}
