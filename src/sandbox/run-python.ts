import { digest } from '../base/json.js';
import type { Config } from '../definitions/config.js';
import { type FieldPath, type Python, startPython } from './python.js';

/**
 * The journal records which version ran each step, because a replay must show a script what it saw the first time.
 * Version 1 showed real file metadata, folder order and process ids, and did not watch `job_input`.
 */
export const DRIVER_VERSION = 2;

/** A zip file can store only the times in this range. */
const FILE_TIMES = { min: Date.UTC(1980, 0, 1), max: Date.UTC(2107, 11, 31) };

export interface ProcessOptions {
  /** The journal entry after which the process starts. */
  since: number;
  driverVersion: number;
  watchedFields: FieldPath[];
}

/**
 * Starts one of a run's Python processes. The globals, the random seed and the files' metadata depend only on the
 * arguments, so a process that is rebuilt sees the same input, draws the same numbers and makes the same archives.
 */
export function startRunPython(
  { sandbox = {} }: Config,
  { id, tools, input, asOf }: { id: string; tools: string[]; input: unknown; asOf: Date },
  { since, driverVersion, watchedFields }: ProcessOptions,
): Promise<Python> {
  const seed = Number.parseInt(digest([id, asOf, since]).slice(0, 8), 16);
  const globals = { job_input: input, as_of: asOf.toISOString() };
  const fileTime = Math.floor(Math.min(Math.max(asOf.getTime(), FILE_TIMES.min), FILE_TIMES.max) / 1000);
  const machine = driverVersion > 1 ? { scratchName: digest([id, asOf]).slice(0, 16), fileTime } : undefined;
  return startPython({ sandbox, tools, globals, seed, machine, watchedFields });
}
