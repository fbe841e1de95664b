import { z } from 'zod';
import { toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import { inputJsonSchema, outputJsonSchema } from '../base/json-schema.js';
import { durationField, functionField, schemaField, validateFields } from '../base/validation.js';
import type { Tool } from './tool.js';
import { CODE_EXECUTION, RUN_PYTHON, SUBMIT_RESULT } from './tool-names.js';

export const PYTHON_KEYWORDS =
  `False None True and as assert async await break class continue def del elif else except finally for from global
   if import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/);

/** Our own tools, and the globals that every script needs. */
export const RESERVED_NAMES = [
  SUBMIT_RESULT,
  RUN_PYTHON,
  CODE_EXECUTION,
  'job_input',
  'as_of',
  'asyncio',
  'json',
  'print',
];

const count = z.int().positive().optional();

const fields = z.strictObject({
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
  strict: z.never('programmatic calls cannot be strict. Remove it: every input is checked anyway').optional(),
});

export function checkTool(tool: Tool): void {
  const what = `Tool ${JSON.stringify(tool?.name)}`;
  validateFields(what, fields, tool);
  const fault = nameFault(tool) ?? behaviourFault(tool);
  if (fault) throw new UsageError(`${what} ${fault}`);
  if (tool.timeout !== undefined) toMilliseconds(tool.timeout, `The timeout of tool "${tool.name}"`);
  inputJsonSchema(tool.input, `The input of tool "${tool.name}"`);
  if (tool.output) outputJsonSchema(tool.output, `The output of tool "${tool.name}"`);
}

function nameFault({ name, callers }: Tool): string | undefined {
  if (RESERVED_NAMES.includes(name)) return 'has a name that scripts need for something else. Rename it.';
  if (callers !== 'direct' && (!/^[A-Za-z_]\w*$/.test(name) || PYTHON_KEYWORDS.includes(name))) {
    return 'has a name that Python cannot call. Use letters, digits and underscores, and no keyword or leading digit.';
  }
  if (!/^[\w-]{1,64}$/.test(name)) return 'needs a name of 1 to 64 letters, digits, underscores or hyphens.';
  return undefined;
}

function behaviourFault(tool: Tool): string | undefined {
  if (!tool.run === !tool.runBulk) return 'needs either `run` or `runBulk`.';
  if ('bulkSize' in tool && tool.bulkSize && !tool.runBulk) return 'has a `bulkSize`, which needs `runBulk`.';
  if (tool.effect === 'read') {
    return 'key' in tool ? 'has a `key` but is a read. If it writes, change its `effect`.' : undefined;
  }
  if (tool.runBulk) return 'is a write, and only reads can have `runBulk`. Give it `run`.';
  if (!tool.key) return 'is a write, so it needs a `key` that names its effect, such as ({ invoice }) => invoice.';
  return undefined;
}

export function defineTool<Input extends z.ZodType, Output extends z.ZodType = z.ZodUnknown>(
  tool: Tool<Input, Output>,
): Tool<Input, Output> {
  checkTool(tool);
  return tool;
}
