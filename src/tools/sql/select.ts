import type { ClientBase, FieldDef } from 'pg';
import { formatBytes } from '../../base/sizes.js';
import { firstDuplicate } from '../../base/validation.js';
import { SIZE_LIMITS } from '../../definitions/size-limits.js';
import { ToolError } from '../../definitions/tool-error.js';

export interface Statement {
  sql: string;
  params?: unknown[];
}

/** By type id, `numeric` and `numeric[]`: Python would read them from JSON numbers as floats. */
const CASTS: Record<number, string> = { 1700: '::text', 1231: '::text[]' };
const NARROW = 'Nothing was returned. Filter or add up in SQL, or fetch it in pages with ORDER BY and LIMIT.';

/** The rows as a JSON array. PostgreSQL writes the JSON, so no value passes through a JavaScript number or Date. */
export async function selectJson(
  db: ClientBase,
  { sql, params }: Statement,
  maxRows: number,
  stop: AbortController,
): Promise<string> {
  const columns = await columnsOf(db, { sql, params });
  const aliases = columns.length > 0 ? `(${columns.map((_, index) => `c${index}`)})` : '';
  const list = columns.map(
    ({ name, dataTypeID }, index) => `c${index}${CASTS[dataTypeID] ?? ''} AS ${db.escapeIdentifier(name)}`,
  );
  // A row that is too large by itself comes as null, and so never reaches this process.
  const text = `SELECT CASE WHEN octet_length(line) <= ${SIZE_LIMITS.result} THEN line END AS line FROM (
    SELECT to_json(named.*)::text AS line
    FROM (SELECT ${list} FROM (\n${withoutTerminator(sql)}\n) AS given${aliases}) AS named LIMIT ${maxRows + 1}
  ) AS lines`;

  const { Query } = await import('pg');
  const lines: string[] = [];
  let bytes = 1;
  await new Promise((resolve, reject) => {
    const query = new Query<{ line: string | null }>(oneStatement(text, params));
    query.on('row', ({ line }) => {
      bytes += line === null ? Infinity : Buffer.byteLength(line) + 1;
      if (line !== null && bytes <= SIZE_LIMITS.result) lines.push(line);
      else stop.abort(new ToolError(`The result is larger than ${formatBytes(SIZE_LIMITS.result)}. ${NARROW}`));
    });
    db.query(query.on('end', resolve).on('error', reject));
  });
  stop.signal.throwIfAborted();
  if (lines.length > maxRows) throw new ToolError(`The result has more than ${maxRows} rows. ${NARROW}`);
  return `[${lines}]`;
}

/** Reads no row. A cursor can be declared only for a query that writes nothing, so all else is refused here. */
async function columnsOf(db: ClientBase, { sql, params }: Statement): Promise<FieldDef[]> {
  await db.query(oneStatement(`DECLARE shape NO SCROLL CURSOR FOR ${sql}`, params));
  const { fields } = await db.query('FETCH 0 FROM shape');
  const twice = firstDuplicate(fields.map(({ name }) => name));
  if (twice) throw new ToolError(`Two columns are named "${twice}". Give each a name of its own with AS.`);
  return fields;
}

/** In the extended protocol, PostgreSQL refuses a text with several statements. */
function oneStatement(text: string, values?: unknown[]) {
  return { text, values, queryMode: 'extended' };
}

function withoutTerminator(sql: string): string {
  const end = sql.lastIndexOf(';');
  const rest = sql.slice(end + 1);
  const isTerminator = end >= 0 && !/['"$]/.test(rest) && rest.replace(/--.*|\/\*[^*]*\*\//g, '').trim() === '';
  return isTerminator ? sql.slice(0, end) : sql;
}
