// A firing is inserted before its schedule's `input` or `items` function is called. If that function throws, there is
// then a failed run or batch for the user to see and retry.

import { type Reservation, readStoredBatch, reserveBatch } from './batches.js';
import { json, type Sql } from './journal.js';
import type { RunRequest } from './runs.js';

/**
 * Returns whether the id belongs to a run or a batch. That differs from `kind` if the schedule has changed since it
 * first fired with this id.
 */
export async function reserveFiring(sql: Sql, firing: Reservation, kind: 'run' | 'batch'): Promise<'run' | 'batch'> {
  if (kind === 'batch') await reserveBatch(sql, firing);
  else {
    await sql.query(
      `insert into durable_ptc._runs (id, job, input, dry_run, task_queue, as_of, awaits_input)
       values ($1, $2, 'null', $3, $4, $5, true) on conflict do nothing`,
      [firing.id, firing.job, firing.dryRun, firing.taskQueue, firing.asOf],
    );
  }
  return (await readStoredBatch(sql, firing.id)) ? 'batch' : 'run';
}

/** Returns the time for which the run was scheduled, or undefined if the run already has its input. */
export async function readScheduledTime(sql: Sql, id: string): Promise<Date | undefined> {
  const [run] = await sql.query<{ asOf: Date }>(
    'select as_of as "asOf" from durable_ptc._runs where id = $1 and awaits_input',
    [id],
  );
  return run?.asOf;
}

export async function setScheduledInput(sql: Sql, { id, input, pinned }: RunRequest): Promise<void> {
  await sql.query(
    'update durable_ptc._runs set input = $2, pinned = $3, awaits_input = false where id = $1 and awaits_input',
    [id, JSON.stringify(input), json(pinned)],
  );
}
