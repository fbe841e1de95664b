import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { SandboxUnavailableError } from './settings.js';

const Installation = z.object({ executable: z.string(), prefixes: z.array(z.string()) });
export type Installation = z.infer<typeof Installation>;

const PROBE_SCRIPT = `import json, sys
assert sys.version_info >= (3, 10), sys.version
print(json.dumps({"executable": sys.executable, "prefixes": [sys.prefix, sys.base_prefix, sys.base_exec_prefix]}))`;

const installations = new Map<string, Promise<Installation>>();

/** Asks Python for its paths and caches them. The name may be a shim, like pyenv's, that is slow and needs a shell. */
export function findPython(python = 'python3'): Promise<Installation> {
  const installation = installations.get(python) ?? probePython(python);
  installations.set(python, installation);
  return installation;
}

async function probePython(python: string, mayRetry = true): Promise<Installation> {
  try {
    const isVenv = python.includes('/') && (await stat(python)).isDirectory();
    const executable = isVenv ? join(python, 'bin', 'python3') : python;
    const { stdout } = await promisify(execFile)(executable, ['-I', '-c', PROBE_SCRIPT], { timeout: 60_000 });
    return Installation.parse(JSON.parse(stdout));
  } catch (cause) {
    // A probe that another process killed does not show that this Python is broken, so it is retried once.
    if (mayRetry && Object(cause).signal === 'SIGKILL') return probePython(python, false);
    installations.delete(python);
    throw new SandboxUnavailableError(
      `"${python}" is not a working Python 3.10 or later. Install one, or set sandbox.python to its path.`,
      { cause },
    );
  }
}
