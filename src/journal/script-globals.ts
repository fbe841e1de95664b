import { readEntries } from './entries.js';
import type { Sql } from './journal.js';
import { requireStoredRun } from './runs.js';

/** Returns a run's `asOf` date, and its input as parsed by the job's schema when the run began. */
export async function readScriptGlobals(sql: Sql, id: string): Promise<{ input: unknown; asOf: Date }> {
  const [run, [first]] = await Promise.all([requireStoredRun(sql, id), readEntries(sql, id, 1, 1)]);
  return { input: first && 'jobInput' in first.body ? first.body.jobInput : run.input, asOf: run.asOf };
}
