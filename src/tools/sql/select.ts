import type { ClientBase, FieldDef } from 'pg';
import { formatBytes } from '../../base/sizes.js';
import { findDuplicate } from '../../base/validation.js';
import { SIZE_LIMITS } from '../../definitions/size-limits.js';
import { ToolError } from '../../definitions/tool-error.js';

export interface Statement {
  sql: string;
  params?: unknown[];
}

/** `numeric` and `numeric[]` are cast to text, because Python would parse their JSON numbers as floats. */
const CASTS_BY_TYPE_ID: Record<number, string> = { 1700: '::text', 1231: '::text[]' };
const TOO_LARGE_ADVICE = 'Nothing was returned. Filter or add up in SQL, or fetch it in pages with ORDER BY and LIMIT.';

/** Returns the rows as a JSON array. PostgreSQL writes the JSON, so no value becomes a JavaScript number or Date. */
export async function selectJson(
  db: ClientBase,
  { sql, params }: Statement,
  maxRows: number,
  controller: AbortController,
): Promise<string> {
  const columns = await readColumns(db, { sql, params });
  const aliases = columns.length > 0 ? `(${columns.map((_, index) => `c${index}`)})` : '';
  const selectList = columns.map(
    ({ name, dataTypeID }, index) => `c${index}${CASTS_BY_TYPE_ID[dataTypeID] ?? ''} AS ${db.escapeIdentifier(name)}`,
  );
  // A single row over the size limit is replaced by null, so that it is never sent to this process.
  const text = `SELECT CASE WHEN octet_length(line) <= ${SIZE_LIMITS.result} THEN line END AS line FROM (
    SELECT to_json(named.*)::text AS line
    FROM (SELECT ${selectList} FROM (\n${stripTrailingSemicolon(sql)}\n) AS given${aliases}) AS named LIMIT ${maxRows + 1}
  ) AS lines`;

  const { Query } = await import('pg');
  const lines: string[] = [];
  let bytes = 1;
  await new Promise((resolve, reject) => {
    const query = new Query<{ line: string | null }>(singleStatement(text, params));
    query.on('row', ({ line }) => {
      bytes += line === null ? Infinity : Buffer.byteLength(line) + 1;
      if (line !== null && bytes <= SIZE_LIMITS.result) lines.push(line);
      else controller.abort(tooLargeError(`is larger than ${formatBytes(SIZE_LIMITS.result)}`));
    });
    db.query(query.on('end', resolve).on('error', reject));
  });
  controller.signal.throwIfAborted();
  if (lines.length > maxRows) throw tooLargeError(`has more than ${maxRows} rows`);
  return `[${lines}]`;
}

/** The data that Claude wanted is missing, so the run is incomplete unless Claude asks again in another way. */
function tooLargeError(problem: string): ToolError {
  return new ToolError(`The result ${problem}. ${TOO_LARGE_ADVICE}`, { expected: false });
}

/** Returns a query's columns without reading a row. A cursor needs a read, so other statements are rejected. */
async function readColumns(db: ClientBase, { sql, params }: Statement): Promise<FieldDef[]> {
  await db.query(singleStatement(`DECLARE shape NO SCROLL CURSOR FOR ${sql}`, params));
  const { fields } = await db.query('FETCH 0 FROM shape');
  const duplicate = findDuplicate(fields.map(({ name }) => name));
  if (duplicate) throw new ToolError(`Two columns are named "${duplicate}". Give each a name of its own with AS.`);
  return fields;
}

/** Uses the extended protocol, in which PostgreSQL rejects a query that contains several statements. */
function singleStatement(text: string, values?: unknown[]) {
  return { text, values, queryMode: 'extended' };
}

function stripTrailingSemicolon(sql: string): string {
  const end = sql.lastIndexOf(';');
  const rest = sql.slice(end + 1);
  const isTrailing = end >= 0 && !/['"$]/.test(rest) && rest.replace(/--.*|\/\*[^*]*\*\//g, '').trim() === '';
  return isTrailing ? sql.slice(0, end) : sql;
}
