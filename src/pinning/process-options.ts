import type { Entry } from '../journal/entry.js';
import { DRIVER_VERSION, type ProcessOptions } from '../sandbox/run-python.js';
import { findFieldsToRead } from './input-fields.js';

/** Returns how to start, or rebuild, the process that a run uses after entry `since`. */
export function getProcessOptions(entries: Entry[], since: number, input: unknown): ProcessOptions {
  const [firstStep] = entries.flatMap(({ n, body }) => (n > since && 'now' in body ? body : []));
  const driverVersion = firstStep ? (firstStep.driverVersion ?? 1) : DRIVER_VERSION;
  // A run's first process starts before its first entry, and a later one starts with the entry that restarts the run.
  const start = entries.find(({ n }) => n === Math.max(since, 1))?.body;
  const watchedFields = start?.kind === 'script' && driverVersion > 1 ? findFieldsToRead(start.code, input) : [];
  return { since, driverVersion, watchedFields };
}
