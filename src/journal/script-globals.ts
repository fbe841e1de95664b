import { readEntries } from './entries.js';
import type { Sql } from './journal.js';
import { requireStoredRun } from './runs.js';

/** A run's date, and its input as the job's schema left it when the run began. */
export async function readScriptGlobals(sql: Sql, id: string): Promise<{ input: unknown; asOf: Date }> {
  const [order, [first]] = await Promise.all([requireStoredRun(sql, id), readEntries(sql, id, 1, 1)]);
  return { input: first && 'jobInput' in first.body ? first.body.jobInput : order.input, asOf: order.asOf };
}
