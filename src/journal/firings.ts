// A firing is in the journal before its schedule's function is called, so a function that fails leaves a failed run
// or batch to see and to retry.

import { readStoredBatch, reserveBatch } from './batches.js';
import { json, type Sql } from './journal.js';
import type { RunRequest } from './runs.js';

type Firing = Pick<RunRequest, 'id' | 'job' | 'dryRun' | 'taskQueue' | 'asOf'>;

/** Says what has the id now, which is of the other kind if an earlier version of the schedule has fired for it. */
export async function reserveFiring(sql: Sql, firing: Firing, kind: 'run' | 'batch'): Promise<'run' | 'batch'> {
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

/** When the run was due, if it still awaits its input. */
export async function readDueTime(sql: Sql, id: string): Promise<Date | undefined> {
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
