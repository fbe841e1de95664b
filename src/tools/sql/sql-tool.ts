import { z } from 'zod';
import { type Duration, formatDuration, toMilliseconds } from '../../base/duration.js';
import { durationField, validateFields } from '../../base/validation.js';
import { joinParagraphs } from '../../base/wording.js';
import { defineTool } from '../../definitions/define-tool.js';
import type { Tool, ToolContext } from '../../definitions/tool.js';
import { reader } from './database.js';
import { describeSchema, type Selection } from './describe-schema.js';
import { explain } from './mistakes.js';
import { type Statement, selectJson } from './select.js';
import { refuseSideEffects } from './side-effects.js';

export interface SqlToolOptions extends Selection {
  connectionString: string;
  /** The default is `query_database`. */
  name?: string;
  /** What the data means. It comes before the rules and the schema, which are written for you. */
  description?: string;
  /** For one query. The default is 25 seconds. */
  timeout?: Duration;
  /** A result with more rows is an error. The default is 100,000. */
  maxRows?: number;
  /** The most queries at once, over all workers. The default is 10. */
  concurrency?: number;
}

const names = z.array(z.string()).min(1).optional();
const NO_URL = 'expected a PostgreSQL URL. Is its environment variable set?';

const fields = z.strictObject({
  connectionString: z.string(NO_URL).min(1, NO_URL),
  name: z.string().optional(),
  description: z.string().optional(),
  schemas: names,
  tables: names,
  timeout: durationField.optional(),
  maxRows: z.int().positive().optional(),
  concurrency: z.int().positive().optional(),
});

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);

const input = z.strictObject({
  sql: z
    .string()
    .refine((sql) => !sql.includes('\0'), 'SQL cannot hold a NUL character')
    .describe('One SELECT statement.'),
  params: z
    .array(z.union([scalar, z.array(scalar)]))
    .optional()
    .describe('The values of $1, $2 and so on. Give decimals and integers of over 15 digits as strings.'),
});

/** A tool that runs Claude's queries on a PostgreSQL database, read-only. It connects when it is first used. */
export function sqlTool(options: SqlToolOptions): Tool<typeof input> {
  validateFields('sqlTool', fields, options);
  const { name = 'query_database', maxRows = 100_000, concurrency = 10 } = options;
  const timeout = toMilliseconds(options.timeout ?? '25s', "sqlTool's timeout");
  // The attempt outlasts the query, so that Claude hears why it ended.
  const attemptTimeout = timeout + Math.max(1000, timeout / 5);
  const read = reader(options.connectionString, { timeout, concurrency });

  async function description(): Promise<string> {
    const schema = await read(new AbortController().signal, (db) => describeSchema(db, options));
    const rules = `Runs one read-only SELECT statement on PostgreSQL. Returns JSON text (use json.loads): a list with an object \
for each row. numeric values come as strings, to keep them exact: use decimal.Decimal. Dates, times and intervals come as \
ISO 8601 strings. A query that takes over ${formatDuration(timeout)} or gives over ${maxRows} rows is an error; a result is never cut.`;
    return joinParagraphs(options.description, rules, schema);
  }

  function run(statement: Statement, { signal }: ToolContext): Promise<string> {
    const stop = new AbortController();
    return read(AbortSignal.any([signal, stop.signal]), async (db) => {
      await refuseSideEffects(db, statement.sql);
      const start = performance.now();
      return selectJson(db, statement, maxRows, stop).catch((error: unknown) => {
        throw explain(error, { elapsed: performance.now() - start, timeout });
      });
    });
  }

  // Left unset, the attempt has an eighth of the call window: 30 s, unless the config changes it.
  const limits = { concurrency, timeout: options.timeout === undefined ? undefined : attemptTimeout };
  return defineTool({ name, description, input, effect: 'read', run, ...limits });
}
