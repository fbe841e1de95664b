import type { ClientBase } from 'pg';
import { ToolError } from '../../definitions/tool-error.js';

/** These functions are volatile only because their results vary. They have no side effects. */
const HARMLESS_FUNCTIONS =
  `random random_normal array_sample array_shuffle gen_random_uuid uuidv4 uuidv7 clock_timestamp timeofday
  pg_sleep pg_is_in_recovery pg_partition_tree pg_partition_ancestors pg_column_size pg_database_size pg_indexes_size
  pg_relation_size pg_table_size pg_total_relation_size`.split(/\s+/);

/** These functions of the tablefunc and xml2 extensions run SQL from a string, although they are declared stable. */
const DYNAMIC_SQL_FUNCTIONS = ['crosstab', 'crosstab2', 'crosstab3', 'crosstab4', 'connectby', 'xpath_table'];

// TABLESAMPLE methods are excluded because they cannot be called, and one of them has the common name "system".
const FIND_UNSAFE_FUNCTION_SQL = `
  SELECT proname FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
  WHERE proname = ANY($1::name[]) AND prorettype <> 'tsm_handler'::regtype
    AND (provolatile = 'v' AND NOT lanpltrusted OR proname = ANY($2::name[]))
  LIMIT 1`;

/**
 * Throws if a query names a function that can have side effects. Even in a read-only transaction, a query can end
 * sessions, write files, create replication slots or reach other databases. `SET ROLE` does not help, since a query can
 * undo it. Such functions are volatile and written in an untrusted language such as C, so the catalog can list them.
 *
 * Every word is checked, even in strings and comments. A parser that differed from PostgreSQL's could be bypassed.
 */
export async function refuseSideEffects(db: ClientBase, sql: string): Promise<void> {
  if (/u&"/i.test(sql)) throw new ToolError('Write names as they are, without U&"…" escapes.');
  const words = [...new Set([...(sql.match(/\w+/g) ?? [])].flatMap((word) => [word, word.toLowerCase()]))];
  const candidates = words.filter((word) => !HARMLESS_FUNCTIONS.includes(word.toLowerCase()));
  const [unsafe] = (await db.query<{ proname: string }>(FIND_UNSAFE_FUNCTION_SQL, [candidates, DYNAMIC_SQL_FUNCTIONS]))
    .rows;
  if (!unsafe) return;
  throw new ToolError(
    `This tool is read-only, and the function ${unsafe.proname} can have side effects. Leave it out. If you mean the word as text, pass it in params.`,
  );
}
