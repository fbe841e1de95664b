import type { ClientBase } from 'pg';
import { ToolError } from '../../definitions/tool-error.js';

/** Volatile only because their answers change. */
const HARMLESS =
  `random random_normal array_sample array_shuffle gen_random_uuid uuidv4 uuidv7 clock_timestamp timeofday
  pg_sleep pg_is_in_recovery pg_partition_tree pg_partition_ancestors pg_column_size pg_database_size pg_indexes_size
  pg_relation_size pg_table_size pg_total_relation_size`.split(/\s+/);

/** Functions of the tablefunc and xml2 extensions that run SQL from a string, yet are declared stable. */
const RUNS_TEXT = ['crosstab', 'crosstab2', 'crosstab3', 'crosstab4', 'connectby', 'xpath_table'];

// Sampling methods are left out: they cannot be called, and one has the common name "system".
const FIND = `
  SELECT proname FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
  WHERE proname = ANY($1::name[]) AND prorettype <> 'tsm_handler'::regtype
    AND (provolatile = 'v' AND NOT lanpltrusted OR proname = ANY($2::name[]))
  LIMIT 1`;

/**
 * A read-only transaction still lets a query end sessions, write files, make replication slots or reach other
 * databases, and `SET ROLE` is no cure, since a query can undo it. Functions that do such things are volatile and
 * written in C or another untrusted language, so the database's own catalog can name them.
 *
 * Every word counts, in strings and comments too: a parser of ours that differed from PostgreSQL's would be a way round.
 */
export async function refuseSideEffects(db: ClientBase, sql: string): Promise<void> {
  if (/u&"/i.test(sql)) throw new ToolError('Write names as they are, without U&"…" escapes.');
  const words = [...new Set([...(sql.match(/\w+/g) ?? [])].flatMap((word) => [word, word.toLowerCase()]))];
  const suspects = words.filter((word) => !HARMLESS.includes(word.toLowerCase()));
  const [found] = (await db.query<{ proname: string }>(FIND, [suspects, RUNS_TEXT])).rows;
  if (!found) return;
  throw new ToolError(
    `This tool is read-only, and the function ${found.proname} can have side effects. Leave it out. If you mean the word as text, pass it in params.`,
  );
}
