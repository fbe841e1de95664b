import { json, type Sql } from './journal.js';

/** The ids of a run's root span. */
export interface Trace {
  traceId: string;
  spanId: string;
  traceFlags: number;
}

/** Stores the trace unless the run already has one. Returns the run's job and its stored trace. */
export async function setTraceIfMissing(sql: Sql, id: string, trace: Trace) {
  const text = 'update durable_ptc._runs set trace = coalesce(trace, $2) where id = $1 returning job, trace';
  return (await sql.query<{ job: string; trace: Trace }>(text, [id, json(trace)])).at(0);
}
