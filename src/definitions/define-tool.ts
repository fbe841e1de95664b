import { z } from 'zod';
import { toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import { toInputJsonSchema, toOutputJsonSchema } from '../base/json-schema.js';
import { durationField, functionField, schemaField, validateFields } from '../base/validation.js';
import type { Tool } from './tool.js';
import { PYTHON_KEYWORDS, RESERVED_NAMES } from './tool-names.js';

const count = z.int().positive().optional();

const WRITE_FIELDS = ['key', 'formerNames', 'notes', 'lookUp', 'dryRun'];

const toolSchema = z.strictObject({
  name: z.string(),
  description: z.union([z.string().min(1), functionField], 'expected text that tells Claude what the tool does'),
  input: schemaField,
  output: schemaField.optional(),
  effect: z.enum(['read', 'idempotent', 'transactional', 'once']),
  key: functionField.optional(),
  run: functionField.optional(),
  runBulk: functionField.optional(),
  bulkSize: count,
  callers: z.enum(['code', 'direct', 'both']).optional(),
  timeout: durationField.optional(),
  attempts: count,
  longRunning: z.boolean().optional(),
  approval: z.union([z.boolean(), functionField]).optional(),
  concurrency: count,
  ratePerSecond: z.number().positive().optional(),
  taskQueue: z.string().min(1).optional(),
  scope: z
    .string()
    .regex(/^\P{C}{1,100}$/u, 'expected 1 to 100 printable characters')
    .optional(),
  formerNames: z.array(z.string().min(1)).optional(),
  notes: z.array(z.string()).optional(),
  lookUp: functionField.optional(),
  dryRun: functionField.optional(),
  strict: z.never('programmatic calls cannot be strict. Remove it: every input is checked anyway').optional(),
});

/** Validates a tool and returns it. Throws a `UsageError` if anything is invalid. */
export function defineTool<Input extends z.ZodType, Output extends z.ZodType = z.ZodUnknown>(
  tool: Tool<Input, Output>,
): Tool<Input, Output> {
  const label = `Tool ${JSON.stringify(tool?.name)}`;
  validateFields(label, toolSchema, tool);
  const problem = findNameProblem(tool) ?? findImplementationProblem(tool);
  if (problem) throw new UsageError(`${label} ${problem}`);
  if (tool.timeout !== undefined) toMilliseconds(tool.timeout, `The timeout of tool "${tool.name}"`);
  const { properties = {}, additionalProperties } = toInputJsonSchema(tool.input, `The input of tool "${tool.name}"`);
  const unknownNote = tool.effect !== 'read' && tool.notes?.find((field) => !Object.hasOwn(properties, field));
  if (unknownNote && !additionalProperties) {
    const fields = Object.keys(properties).join(', ');
    throw new UsageError(
      `${label} has "${unknownNote}" in its notes, which is not one of its input fields: ${fields}.`,
    );
  }
  if (tool.output) toOutputJsonSchema(tool.output, `The output of tool "${tool.name}"`);
  return tool;
}

function findNameProblem({ name, callers }: Tool): string | undefined {
  if (RESERVED_NAMES.includes(name)) return 'has a name that scripts need for something else. Rename it.';
  if (callers !== 'direct' && (!/^[A-Za-z_]\w*$/.test(name) || PYTHON_KEYWORDS.includes(name))) {
    return 'has a name that Python cannot call. Use letters, digits and underscores, and no keyword or leading digit.';
  }
  if (!/^[\w-]{1,64}$/.test(name)) return 'needs a name of 1 to 64 letters, digits, underscores or hyphens.';
  return undefined;
}

function findImplementationProblem(tool: Tool): string | undefined {
  if (!tool.run === !tool.runBulk) return 'needs either `run` or `runBulk`.';
  if ('bulkSize' in tool && tool.bulkSize && !tool.runBulk) return 'has a `bulkSize`, which needs `runBulk`.';
  if (tool.effect === 'read') {
    const field = WRITE_FIELDS.find((each) => each in tool);
    return field && `has a \`${field}\` but is a read. If it writes, change its \`effect\`.`;
  }
  if (tool.runBulk) return 'is a write, and only reads can have `runBulk`. Give it `run`.';
  if (!tool.key) return 'is a write, so it needs a `key` that names its effect, such as ({ invoice }) => invoice.';
  return undefined;
}
