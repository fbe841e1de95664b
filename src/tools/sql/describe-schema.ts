import type { ClientBase } from 'pg';
import { UsageError } from '../../base/errors.js';

export interface TableFilter {
  /** Describes only these schemas to Claude. It does not limit what a query can read. */
  schemas?: string[];
  /** Describes only these tables and views, as `name` or `schema.name`. It does not limit what a query can read. */
  tables?: string[];
}

interface Table {
  schema: string;
  name: string;
  /** The table's name as it must be written in a query. */
  reference: string;
  kind: 'TABLE' | 'VIEW';
  comment: string | null;
  columns: { definition: string; comment: string | null }[];
  keys: string[];
}

const LIST_TABLES_SQL = `
  SELECT nspname AS schema, relname AS name, c.oid::regclass::text AS reference,
    CASE WHEN relkind IN ('v', 'm') THEN 'VIEW' ELSE 'TABLE' END AS kind,
    obj_description(c.oid, 'pg_class') AS comment,
    ARRAY(
      SELECT json_build_object(
        'definition', concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
          (SELECT 'ENUM (' || string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) || ')'
           FROM pg_enum WHERE enumtypid = atttypid),
          CASE WHEN attnotnull THEN 'NOT NULL' END),
        'comment', col_description(c.oid, attnum))
      FROM pg_attribute
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND has_column_privilege(c.oid, attnum, 'SELECT')
      ORDER BY attnum
    ) AS columns,
    ARRAY(
      SELECT pg_get_constraintdef(oid) FROM pg_constraint
      WHERE conrelid = c.oid AND contype IN ('p', 'u', 'f') AND conparentid = 0 ORDER BY contype = 'f', conname
    ) AS keys
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition
    AND nspname !~ '^pg_' AND nspname <> 'information_schema'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    AND coalesce(nspname = ANY($1), $2::text[] IS NOT NULL OR nspname <> 'durable_ptc')
    AND ($2 IS NULL OR relname = ANY($2) OR nspname || '.' || relname = ANY($2))
  ORDER BY nspname, relname`;

/** This is about 25,000 tokens. The description is sent with every request of a run. */
const MAX_DESCRIPTION_LENGTH = 100_000;

/** Describes the tables that the connection may read, in a format similar to CREATE TABLE. */
export async function describeSchema(db: ClientBase, filter: TableFilter): Promise<string> {
  const { rows: tables } = await db.query<Table>(LIST_TABLES_SQL, [filter.schemas, filter.tables]);
  const schemaNames = tables.map(({ schema }) => schema);
  const tableNames = tables.flatMap(({ schema, name }) => [name, `${schema}.${name}`]);
  const missing = filter.tables
    ? filter.tables.find((name) => !tableNames.includes(name))
    : filter.schemas?.find((name) => !schemaNames.includes(name));
  if (missing !== undefined) {
    throw new UsageError(`sqlTool found no readable table or schema "${missing}". Check the name and grants.`);
  }
  const text = tables.map(formatTable).join('\n');
  if (text.length <= MAX_DESCRIPTION_LENGTH) return text || 'There are no tables that you may read.';
  throw new UsageError(
    `sqlTool found ${tables.length} tables, too many to describe in ${MAX_DESCRIPTION_LENGTH} characters. Choose some with \`schemas\` or \`tables\`.`,
  );
}

function formatTable({ kind, reference, comment, columns, keys }: Table): string {
  const lines = [...columns.map((column) => column.definition + formatComment(column.comment)), ...keys];
  return [`${kind} ${reference}${formatComment(comment)}`, ...lines].join('\n  ');
}

function formatComment(comment: string | null): string {
  return comment ? ` -- ${comment.replace(/\s+/g, ' ')}` : '';
}
