import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { type SandboxSettings, startPython } from './python.js';

const Inspection = z.object({
  /** In source order. A number beyond 2^53 comes as text. */
  literals: z.array(z.object({ line: z.int(), value: z.union([z.string(), z.number()]) })),
  /** The global names that are read, built-ins too. */
  names: z.array(z.string()),
});
export type Inspection = z.infer<typeof Inspection>;

/** Parses a script, without running it, in the Python that would run it. Throws if it is not valid Python. */
export async function inspectScript(code: string, sandbox: SandboxSettings): Promise<Inspection> {
  const inspector = await readFile(new URL('literals.py', import.meta.url), 'utf8');
  // The user's limits are meant for Claude's code, and this output is ours.
  const limits = { outputKb: 32 * 1024 };
  const python = await startPython({ sandbox: { ...sandbox, limits }, tools: [], globals: { source: code }, seed: 0 });
  try {
    const event = await python.run(inspector, { now: 0 });
    if (event.type !== 'finished') throw new Error(`Python could not read the script: ${JSON.stringify(event)}`);
    if (event.returnCode !== 0) throw new Error(`The script is not valid Python: ${event.stderr.trim()}`);
    return Inspection.parse(JSON.parse(event.stdout));
  } finally {
    python.close();
  }
}
