import { findJob } from '../../definitions/config.js';
import { parseInput } from '../../definitions/job.js';
import { digest, toJson } from '../../definitions/json.js';
import { readOrder } from '../../journal/runs.js';
import { type Python, startPython } from '../../sandbox/python.js';
import type { Underway } from '../run/next-move.js';
import type { Workshop } from '../workshop.js';

type Identity = Pick<Underway, 'id' | 'job' | 'plan'> & { position: { python: { since: number } } };

/** Starts a run's Python. Its seed follows from the journal, so a rebuilt process draws the same random numbers. */
export async function launch(
  { config, journal }: Pick<Workshop, 'config' | 'journal'>,
  run: Identity,
): Promise<Python> {
  const order = await readOrder(journal, run.id);
  const input = parseInput(findJob(config, run.job), order?.input);
  return startPython({
    sandbox: config.sandbox ?? {},
    tools: run.plan.functions,
    globals: { job_input: JSON.parse(toJson(input)), as_of: order?.asOf.toISOString() },
    seed: Number.parseInt(digest([run.id, order?.asOf, run.position.python.since]).slice(0, 8), 16),
  });
}
