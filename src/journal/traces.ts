import { json, type Sql } from './journal.js';

/** The ids of a run's root span. */
export interface Trace {
  traceId: string;
  spanId: string;
  traceFlags: number;
}

/** Gives the run this trace unless it has one, and returns the one that it has. */
export async function setTraceIfMissing(
  sql: Sql,
  id: string,
  trace: Trace,
): Promise<{ job: string; trace: Trace } | undefined> {
  const [run] = await sql.query<{ job: string; trace: Trace }>(
    'update durable_ptc._runs set trace = coalesce(trace, $2) where id = $1 returning job, trace',
    [id, json(trace)],
  );
  return run;
}
