import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { durationField, findDuplicate, functionField, validateFields } from '../base/validation.js';
import { checkPlatform } from './check-platform.js';
import { checkWriteNames } from './check-write-names.js';
import { type Config, getCallWindowMs, getDeadlineMarginMs, getToolTimeoutMs } from './config.js';
import { defineJob } from './define-job.js';
import type { Job } from './job.js';
import type { Tool } from './tool.js';

const limit = z.number().positive();
const limitsSchema = z
  .strictObject({ memoryMb: limit, cellSeconds: limit, processes: limit, diskMb: limit, outputKb: limit })
  .partial();

const sandboxSchema = z.strictObject({
  command: z.array(z.string()).min(1).optional(),
  python: z.string().optional(),
  dangerouslyRunWithoutIsolation: z.boolean().optional(),
  concurrency: z.int().positive().optional(),
  limits: limitsSchema.optional(),
});

const dollars = z.number().nonnegative();
const priceSchema = z
  .strictObject({ input: dollars, output: dollars, cacheRead: dollars, cacheWrite: dollars, webSearch: dollars })
  .partial({ cacheRead: true, cacheWrite: true, webSearch: true });

const clientSchema = z.custom((client) => client instanceof Object && 'beta' in client, 'expected an Anthropic client');

const configSchema = z.strictObject({
  jobs: z.array(z.unknown()).min(1, 'expected at least one job'),
  callWindow: durationField.optional(),
  anthropic: clientSchema.optional(),
  taskQueue: z.string().min(1).optional(),
  workflowsPath: z.string().optional(),
  sandbox: sandboxSchema.optional(),
  prices: z.record(z.string(), priceSchema).optional(),
  onWaiting: functionField.optional(),
});

/** Validates a config, with all its jobs and tools, and returns it. Throws a `UsageError` if anything is invalid. */
export function defineConfig<const Jobs extends readonly Job[]>(config: Config<Jobs>): Config<Jobs> {
  validateFields('The config', configSchema, config);
  const maxTimeoutMs = getCallWindowMs(config) - getDeadlineMarginMs(config);
  for (const job of config.jobs) {
    defineJob(job);
    checkPlatform(job, config.anthropic);
    for (const tool of job.tools) checkTimeout(tool, getToolTimeoutMs(tool, config), maxTimeoutMs);
  }
  const duplicate = findDuplicate(config.jobs.map(({ name }) => name));
  if (duplicate) throw new UsageError(`The config has two jobs named "${duplicate}". Rename one.`);
  checkWriteNames(config.jobs);
  return config;
}

function checkTimeout(tool: Tool, timeoutMs: number, maxTimeoutMs: number): void {
  if (tool.longRunning || timeoutMs <= maxTimeoutMs) return;
  throw new UsageError(
    `Tool "${tool.name}" has a timeout of ${timeoutMs / 1000}s, but the call window allows at most ${maxTimeoutMs / 1000}s. Shorten it, or set longRunning: true.`,
  );
}
