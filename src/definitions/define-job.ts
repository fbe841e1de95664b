import { z } from 'zod';
import { toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import { inputJsonSchema, isRecursive } from '../base/json-schema.js';
import { durationField, firstDuplicate, functionField, schemaField, validateFields } from '../base/validation.js';
import { checkParams } from './check-params.js';
import { checkTool } from './define-tool.js';
import type { Job } from './job.js';
import { toolNamesOf } from './job-tools.js';

const count = z.int().positive().optional();
const dollars = z.number().positive().optional();
const oneTool = z.custom(
  (tool) => tool instanceof Object && !Array.isArray(tool) && !('then' in tool),
  'expected a tool (await a promise, and spread a list)',
);

const fields = z.strictObject({
  name: z.string().regex(/^\w[\w.-]{0,99}$/, 'expected up to 100 letters, digits, dots, hyphens or underscores'),
  model: z.string().min(1),
  prompt: z.union([z.string().min(1), functionField], 'expected text or a function'),
  tools: z.array(oneTool),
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

export function checkJob(job: Job): void {
  const what = `Job ${JSON.stringify(job?.name)}`;
  validateFields(what, fields, job);
  job.tools.forEach(checkTool);
  if (job.output) inputJsonSchema(job.output, `The output of job "${job.name}"`);
  if (job.limits?.duration !== undefined) toMilliseconds(job.limits.duration, `The duration of job "${job.name}"`);
  checkParams(job);

  const twice = firstDuplicate(toolNamesOf(job));
  if (twice) throw new UsageError(`${what} has two tools named "${twice}". Rename one.`);
  if (job.execution !== 'local') checkHosted(what, job);
}

function checkHosted(what: string, job: Job): void {
  if (job.model.startsWith('claude-haiku-4-5')) {
    throw new UsageError(
      `${what}: ${job.model} cannot call tools from code. Use another model, or execution: 'local'.`,
    );
  }
  const recursive = job.tools.find((tool) => tool.callers !== 'direct' && isRecursive(tool.input));
  if (recursive) {
    throw new UsageError(
      `${what}: tool "${recursive.name}" has a recursive input, which the API refuses for calls from code. Flatten it, or set callers: 'direct'.`,
    );
  }
}

export function defineJob<
  const Name extends string,
  Input extends z.ZodType = z.ZodUnknown,
  Output extends z.ZodType = z.ZodNull,
>(job: Job<Name, Input, Output>): Job<Name, Input, Output> {
  checkJob(job);
  return job;
}
