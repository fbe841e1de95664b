import { z } from 'zod';
import { type Duration, formatDuration, toMilliseconds } from '../../base/duration.js';
import { joinParagraphs } from '../../base/format.js';
import { durationField, validateFields } from '../../base/validation.js';
import { defineTool } from '../../definitions/define-tool.js';
import type { Tool, ToolContext } from '../../definitions/tool.js';
import { describeSchema, type TableFilter } from './describe-schema.js';
import { classifyQueryError } from './query-errors.js';
import { createReadOnlyRunner } from './read-only-transaction.js';
import { type Statement, selectJson } from './select.js';
import { refuseSideEffects } from './side-effects.js';

export interface SqlToolOptions extends TableFilter {
  connectionString: string;
  /** The tool's name. The default is `query_database`. */
  name?: string;
  /** Tells Claude what the data means. The tool's rules and the database schema are appended automatically. */
  description?: string;
  /** The time limit for one query. The default is 25 seconds. */
  timeout?: Duration;
  /** A query that returns more rows than this is an error. The default is 100,000. */
  maxRows?: number;
  /** The maximum number of queries running at once, across all workers. The default is 10. */
  concurrency?: number;
}

const nameList = z.array(z.string()).min(1).optional();
const MISSING_URL = 'expected a PostgreSQL URL. Is its environment variable set?';

const optionsSchema = z.strictObject({
  connectionString: z.string(MISSING_URL).min(1, MISSING_URL),
  name: z.string().optional(),
  description: z.string().optional(),
  schemas: nameList,
  tables: nameList,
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

/** Returns a tool that runs Claude's queries on a PostgreSQL database, read-only. It connects when it is first used. */
export function sqlTool(options: SqlToolOptions): Tool<typeof input> {
  validateFields('sqlTool', optionsSchema, options);
  const { name = 'query_database', maxRows = 100_000, concurrency = 10 } = options;
  const timeoutMs = toMilliseconds(options.timeout ?? '25s', "sqlTool's timeout");
  // The attempt has a longer timeout than the query, so that Claude is told when the query timed out.
  const attemptTimeoutMs = timeoutMs + Math.max(1000, timeoutMs / 5);
  const runReadOnly = createReadOnlyRunner(options.connectionString, timeoutMs, concurrency);

  async function description(): Promise<string> {
    const schema = await runReadOnly(new AbortController().signal, (db) => describeSchema(db, options));
    const rules = `Runs one read-only SELECT statement on PostgreSQL. Returns JSON text (use json.loads): a list with an object \
for each row. numeric values come as strings, to keep them exact: use decimal.Decimal. Dates, times and intervals come as \
ISO 8601 strings. A query that takes over ${formatDuration(timeoutMs)} or gives over ${maxRows} rows is an error; a result is never cut.`;
    return joinParagraphs(options.description, rules, schema);
  }

  function run(statement: Statement, { signal }: ToolContext): Promise<string> {
    const controller = new AbortController();
    return runReadOnly(AbortSignal.any([signal, controller.signal]), async (db) => {
      await refuseSideEffects(db, statement.sql);
      const start = performance.now();
      return selectJson(db, statement, maxRows, controller).catch((error: unknown) => {
        throw classifyQueryError(error, performance.now() - start, timeoutMs);
      });
    });
  }

  // Without a `timeout` option, the attempt gets the default for tools: 30 s, unless the config changes `callWindow`.
  const limits = { concurrency, timeout: options.timeout === undefined ? undefined : attemptTimeoutMs };
  return defineTool({ name, description, input, effect: 'read', run, ...limits });
}
