import type { ClientBase } from 'pg';
import { UsageError } from '../../base/errors.js';

export interface Selection {
  /** Describes only these schemas to Claude. It does not limit what a query can read. */
  schemas?: string[];
  /** Describes only these tables and views, as `name` or `schema.name`. It does not limit what a query can read. */
  tables?: string[];
}

interface Table {
  schema: string;
  name: string;
  /** As a query must write it. */
  reference: string;
  kind: 'TABLE' | 'VIEW';
  comment: string | null;
  columns: { definition: string; comment: string | null }[];
  keys: string[];
}

const TABLES = `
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

/** About 25,000 tokens, which every request of a run carries. */
const MOST_CHARACTERS = 100_000;

/** The tables that the connection may read, written much as they would be declared. */
export async function describeSchema(db: ClientBase, selection: Selection): Promise<string> {
  const { rows: tables } = await db.query<Table>(TABLES, [selection.schemas, selection.tables]);
  const missing =
    selection.schemas?.find((wanted) => !selection.tables && !tables.some(({ schema }) => schema === wanted)) ??
    selection.tables?.find(
      (wanted) => !tables.some(({ schema, name }) => [name, `${schema}.${name}`].includes(wanted)),
    );
  if (missing !== undefined) {
    throw new UsageError(`sqlTool finds nothing to read in "${missing}". Check its spelling, and the role's grants.`);
  }
  const text = tables.map(declaration).join('\n');
  if (text.length <= MOST_CHARACTERS) return text || 'There are no tables that you may read.';
  throw new UsageError(
    `sqlTool finds ${tables.length} tables, too many to describe in ${MOST_CHARACTERS} characters. Choose some with \`schemas\` or \`tables\`.`,
  );
}

function declaration({ kind, reference, comment, columns, keys }: Table): string {
  const lines = [...columns.map((column) => column.definition + remark(column.comment)), ...keys];
  return [`${kind} ${reference}${remark(comment)}`, ...lines].join('\n  ');
}

function remark(comment: string | null): string {
  return comment ? ` -- ${comment.replace(/\s+/g, ' ')}` : '';
}
