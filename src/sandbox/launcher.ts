import type { Sandbox } from '../definitions/config.js';
import { bubblewrap } from './bubblewrap.js';
import { findPython } from './installation.js';
import { type Limits, SandboxUnavailableError } from './settings.js';

export interface Launcher {
  /** Ends in a Python executable. */
  command: string[];
  env: NodeJS.ProcessEnv;
  /** Set only where the kernel counts the sandbox's processes apart from all others. */
  processes?: number;
  uid?: number;
  /** What to tell the user if it does not start. */
  fix: string;
}

const BUBBLEWRAP_FIX =
  'Local execution needs Linux and bubblewrap 0.8 or later on the PATH (`apt-get install bubblewrap` or ' +
  '`micromamba install -c conda-forge bubblewrap`), and permission to create namespaces. ' +
  'Where that cannot be had, name another launcher, such as Docker, in sandbox.command: see docs/sandbox.md.';

export async function chooseLauncher(sandbox: Sandbox, limits: Limits): Promise<Launcher> {
  const { command, python, dangerouslyRunWithoutIsolation } = sandbox;
  if (command) {
    if (command.length === 0 || python !== undefined || dangerouslyRunWithoutIsolation) {
      throw new SandboxUnavailableError(
        'sandbox.command must end in a Python executable, and goes with neither sandbox.python nor ' +
          'sandbox.dangerouslyRunWithoutIsolation.',
      );
    }
    const fix = 'Check that sandbox.command ends in Python 3.10 or later and passes stdin on (`docker run -i`).';
    return { command, env: environment(LAUNCHER_VARIABLES), fix };
  }
  const installation = await findPython(python);
  if (dangerouslyRunWithoutIsolation) {
    const fix = 'Check sandbox.python and sandbox.limits.';
    return { command: [installation.executable], env: environment(/^(PATH|TMPDIR)$/), fix };
  }
  const env = environment(/^PATH$/);
  return { ...bubblewrap(installation, limits), env, processes: Math.ceil(limits.processes), fix: BUBBLEWRAP_FIX };
}

/** What a container client needs to find its engine. A launcher may hand on all that it gets, so it gets no more. */
const LAUNCHER_VARIABLES = /^(PATH|HOME|TMPDIR|KUBECONFIG|DBUS_SESSION_BUS_ADDRESS|(DOCKER|CONTAINERS?|XDG)_.*)$/;

function environment(inherited: RegExp): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name))),
    PYTHONHASHSEED: '0',
    PYTHONUTF8: '1',
    // Left alone, glibc and numeric libraries reserve address space and start threads for every core.
    MALLOC_ARENA_MAX: '1',
    OMP_NUM_THREADS: '1',
  };
}
