import { json, type Sql } from './journal.js';

/** A file that a hosted cell wrote: its content, or why that was not saved. */
export interface CellFile {
  id: string;
  cell: string;
  name: string | null;
  content: Buffer | null;
  problem: string | null;
}

/** A later attempt may save a file that an earlier one could not. */
export async function insertFile(sql: Sql, runId: string, file: CellFile): Promise<void> {
  await sql.query(
    `insert into durable_ptc._files as f (run_id, id, cell, name, content, problem) values ($1, $2, $3, $4, $5, $6)
     on conflict (run_id, id) do update set name = $4, content = $5, problem = $6 where f.content is null`,
    [runId, file.id, file.cell, json(file.name), file.content, json(file.problem)],
  );
}

export function readFileSizes(sql: Sql, runId: string): Promise<{ id: string; bytes: number }[]> {
  return sql.query(
    'select id, length(content) as bytes from durable_ptc._files where run_id = $1 and content is not null',
    [runId],
  );
}

export type StoredFile = CellFile & { runId: string; bytes: number | null };

/** The runs' files. Those beyond the first `mostBytes` come without their content. */
export function readFiles(sql: Sql, runIds: string[], mostBytes: number): Promise<StoredFile[]> {
  return sql.query(
    `select run_id as "runId", id, cell, name, problem, length(content) as bytes,
       case when sum(length(content)) over (order by saved_at, id) <= $2 then content end as content
     from durable_ptc._files where run_id = any($1) order by saved_at, id`,
    [runIds, mostBytes],
  );
}
