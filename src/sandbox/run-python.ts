import { digest } from '../base/json.js';
import type { Config } from '../definitions/config.js';
import { type Python, startPython } from './python.js';

/**
 * Starts the Python process that a run uses after journal entry `since`. The globals and the random seed depend only
 * on the arguments, so a process that is rebuilt sees the same input and draws the same random numbers.
 */
export function startRunPython(
  { sandbox = {} }: Config,
  { id, tools, input, asOf }: { id: string; tools: string[]; input: unknown; asOf: Date },
  since: number,
): Promise<Python> {
  const seed = Number.parseInt(digest([id, asOf, since]).slice(0, 8), 16);
  return startPython({ sandbox, tools, globals: { job_input: input, as_of: asOf.toISOString() }, seed });
}
