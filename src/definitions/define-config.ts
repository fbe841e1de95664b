import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { durationField, firstDuplicate, functionField, validateFields } from '../base/validation.js';
import { checkPlatform } from './check-platform.js';
import type { Config } from './config.js';
import { callWindowOf, deadlineMarginOf, toolTimeoutOf } from './config.js';
import { checkJob } from './define-job.js';
import type { Job } from './job.js';
import type { Tool } from './tool.js';

const size = z.number().positive().optional();

const rate = z.number().nonnegative();

const fields = z.strictObject({
  jobs: z.array(z.unknown()).min(1, 'expected at least one job'),
  callWindow: durationField.optional(),
  anthropic: z
    .custom((client) => client instanceof Object && 'beta' in client, 'expected an Anthropic client')
    .optional(),
  taskQueue: z.string().min(1).optional(),
  workflowsPath: z.string().optional(),
  sandbox: z
    .strictObject({
      command: z.array(z.string()).min(1).optional(),
      python: z.string().optional(),
      dangerouslyRunWithoutIsolation: z.boolean().optional(),
      concurrency: z.int().positive().optional(),
      limits: z
        .strictObject({ memoryMb: size, cellSeconds: size, processes: size, diskMb: size, outputKb: size })
        .optional(),
    })
    .optional(),
  prices: z
    .record(
      z.string(),
      z.strictObject({
        input: rate,
        output: rate,
        cacheRead: rate.optional(),
        cacheWrite: rate.optional(),
        webSearch: rate.optional(),
      }),
    )
    .optional(),
  onWaiting: functionField.optional(),
});

export function defineConfig<const Jobs extends readonly Job[]>(config: Config<Jobs>): Config<Jobs> {
  validateFields('The config', fields, config);
  const room = callWindowOf(config) - deadlineMarginOf(config);
  for (const job of config.jobs) {
    checkJob(job);
    checkPlatform(job, config.anthropic);
    for (const tool of job.tools) checkTimeout(tool, toolTimeoutOf(tool, config), room);
  }
  const twice = firstDuplicate(config.jobs.map(({ name }) => name));
  if (twice) throw new UsageError(`The config has two jobs named "${twice}". Rename one.`);
  return config;
}

function checkTimeout(tool: Tool, timeout: number, room: number): void {
  if (tool.longRunning || timeout <= room) return;
  throw new UsageError(
    `Tool "${tool.name}" has a timeout of ${timeout / 1000}s, but the call window leaves it ${room / 1000}s. Shorten it, or set longRunning: true.`,
  );
}
