import { z } from 'zod';
import { toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import { isRecursive, toInputJsonSchema } from '../base/json-schema.js';
import { durationField, findDuplicate, functionField, schemaField, validateFields } from '../base/validation.js';
import { checkParams } from './check-params.js';
import { defineTool } from './define-tool.js';
import type { Job } from './job.js';
import { getToolNames } from './job-tools.js';

const count = z.int().positive().optional();
const dollars = z.number().positive().optional();
const singleTool = z.custom(
  (tool) => tool instanceof Object && !Array.isArray(tool) && !('then' in tool),
  'expected a tool (await a promise, and spread a list)',
);

const jobSchema = z.strictObject({
  name: z.string().regex(/^\w[\w.-]{0,99}$/, 'expected up to 100 letters, digits, dots, hyphens or underscores'),
  model: z.string().min(1),
  prompt: z.union([z.string().min(1), functionField], 'expected text or a function'),
  tools: z.array(singleTool),
  input: schemaField.optional(),
  output: schemaField.optional(),
  system: z.union([z.string(), z.array(z.object({}))]).optional(),
  params: z
    .object({ max_tokens: count, tools: z.array(z.object({})).optional(), betas: z.array(z.string()).optional() })
    .optional(),
  limits: z
    .strictObject({ costUsd: dollars, calls: count, turns: count, duration: durationField.optional() })
    .optional(),
  schedule: z
    .strictObject({
      cron: z.string(),
      timezone: z.string().optional(),
      input: z.unknown().optional(),
      items: functionField.optional(),
      concurrency: count,
      maxCostUsd: dollars,
      pinned: z.string().optional(),
    })
    .optional(),
  execution: z.enum(['hosted', 'local']).optional(),
  threads: z.boolean().optional(),
  pinned: z.string().optional(),
  onPinnedFailure: z.enum(['fail', 'claude']).optional(),
});

/** Validates a job and its tools, and returns the job. Throws a `UsageError` if anything is invalid. */
export function defineJob<
  const Name extends string,
  Input extends z.ZodType = z.ZodUnknown,
  Output extends z.ZodType = z.ZodNull,
>(job: Job<Name, Input, Output>): Job<Name, Input, Output> {
  const label = `Job ${JSON.stringify(job?.name)}`;
  validateFields(label, jobSchema, job);
  for (const tool of job.tools) defineTool(tool);
  if (job.output) toInputJsonSchema(job.output, `The output of job "${job.name}"`);
  if (job.limits?.duration !== undefined) toMilliseconds(job.limits.duration, `The duration of job "${job.name}"`);
  checkParams(job);

  const duplicate = findDuplicate(getToolNames(job));
  if (duplicate) throw new UsageError(`${label} has two tools named "${duplicate}". Rename one.`);
  const problem = job.execution !== 'local' && findHostedExecutionProblem(job);
  if (problem) throw new UsageError(`${label}: ${problem}`);
  return job;
}

function findHostedExecutionProblem({ model, tools }: Job): string | undefined {
  if (model.startsWith('claude-haiku-4-5')) {
    return `${model} cannot call tools from code. Use another model, or execution: 'local'.`;
  }
  const recursive = tools.find((tool) => tool.callers !== 'direct' && isRecursive(tool.input));
  if (!recursive) return undefined;
  return `tool "${recursive.name}" has a recursive input, which the API refuses for calls from code. Flatten it, or set callers: 'direct'.`;
}
