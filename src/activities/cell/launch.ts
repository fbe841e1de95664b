import type { Config } from '../../definitions/config.js';
import { digest } from '../../definitions/json.js';
import type { Plan } from '../../definitions/plan.js';
import { readEntries } from '../../journal/entries.js';
import type { Sql } from '../../journal/journal.js';
import { type Python, startPython } from '../../sandbox/python.js';
import { orderOf } from '../order.js';

/**
 * Starts the Python that a run has after entry `since`. Its globals and its seed follow from the journal, so a rebuilt
 * process sees the same input and draws the same random numbers.
 */
export async function launch(
  { config, journal }: { config: Config; journal: Sql },
  run: { id: string; plan: Plan },
  since: number,
): Promise<Python> {
  const { input, asOf } = await readGiven(journal, run.id);
  return startPython({
    sandbox: config.sandbox ?? {},
    tools: run.plan.functions,
    globals: { job_input: input, as_of: asOf.toISOString() },
    seed: Number.parseInt(digest([run.id, asOf, since]).slice(0, 8), 16),
  });
}

/** A run's date, and its input as the job's schema left it when the run began. */
export async function readGiven(sql: Sql, id: string): Promise<{ input: unknown; asOf: Date }> {
  const [order, [first]] = await Promise.all([orderOf(sql, id), readEntries(sql, id, 1, 1)]);
  return { input: first && 'jobInput' in first.body ? first.body.jobInput : order.input, asOf: order.asOf };
}
