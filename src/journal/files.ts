import { json, type Sql } from './journal.js';

/** A file that a hosted cell wrote. It has either its content, or the problem that kept it from being saved. */
export interface CellFile {
  id: string;
  cell: string;
  name: string | null;
  content: Buffer | null;
  problem: string | null;
}

/** Saves a file. If an earlier attempt stored only a problem, that row is replaced. */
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

/** Returns the runs' files. Once their total size passes `maxBytes`, the content is left out. */
export function readFiles(sql: Sql, runIds: string[], maxBytes: number): Promise<StoredFile[]> {
  return sql.query(
    `select run_id as "runId", id, cell, name, problem, length(content) as bytes,
       case when sum(length(content)) over (order by saved_at, id) <= $2 then content end as content
     from durable_ptc._files where run_id = any($1) order by saved_at, id`,
    [runIds, maxBytes],
  );
}
