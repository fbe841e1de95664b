import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { SandboxUnavailableError } from './settings.js';

const Installation = z.object({ executable: z.string(), prefixes: z.array(z.string()) });
export type Installation = z.infer<typeof Installation>;

const DESCRIBE = `import json, sys
assert sys.version_info >= (3, 10), sys.version
print(json.dumps({"executable": sys.executable, "prefixes": [sys.prefix, sys.base_prefix, sys.base_exec_prefix]}))`;

const found = new Map<string, Promise<Installation>>();

/** Asks a Python where it lives, once: the name may be a shim, such as pyenv's, which is slow and needs a shell. */
export function findPython(python = 'python3'): Promise<Installation> {
  const installation = found.get(python) ?? describe(python);
  found.set(python, installation);
  return installation;
}

async function describe(python: string, again = true): Promise<Installation> {
  try {
    const isVenv = python.includes('/') && (await stat(python)).isDirectory();
    const executable = isVenv ? join(python, 'bin', 'python3') : python;
    const { stdout } = await promisify(execFile)(executable, ['-I', '-c', DESCRIBE], { timeout: 60_000 });
    return Installation.parse(JSON.parse(stdout));
  } catch (cause) {
    // A probe that something else killed says nothing about this Python.
    if (again && Object(cause).signal === 'SIGKILL') return describe(python, false);
    found.delete(python);
    throw new SandboxUnavailableError(
      `"${python}" is not a working Python 3.10 or later. Install one, or set sandbox.python to its path.`,
      { cause },
    );
  }
}
