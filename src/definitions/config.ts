import type { Anthropic } from '@anthropic-ai/sdk';
import { z } from 'zod';
import { checkJob } from './check-job.js';
import { type Duration, milliseconds } from './duration.js';
import { UsageError } from './errors.js';
import { callback, checkFields, duration, firstDuplicate } from './fields.js';
import type { Job } from './job.js';
import { checkPlatform } from './platform.js';
import type { Price } from './prices.js';
import type { WaitingCall } from './run.js';
import type { Tool } from './tool.js';

/** Any of Anthropic's clients: the Claude API, Claude Platform on AWS, Foundry, Bedrock or Vertex. */
export interface AnthropicClient {
  beta: { messages: Pick<Anthropic['beta']['messages'], 'stream'> };
}

/** How local cells are launched. `{}` is bubblewrap with the default limits. */
export interface Sandbox {
  /** Another launcher, ending in a Python executable: `['docker', 'run', '-i', '--rm', 'python:3.11', 'python3']`. */
  command?: string[];
  /** A Python executable or a virtual environment, for more packages. The default is `python3` on the PATH. */
  python?: string;
  /** Runs Claude's code with all the files and network access of the worker's user. */
  dangerouslyRunWithoutIsolation?: boolean;
  /** The most Python processes on one worker. Further runs take turns. The default is 32. */
  concurrency?: number;
  limits?: SandboxLimits;
}

export interface SandboxLimits {
  /** The address space of each process. */
  memoryMb?: number;
  /** One cell's running time, not counting pauses. */
  cellSeconds?: number;
  /** Processes and threads at one time. */
  processes?: number;
  /** The scratch folder. */
  diskMb?: number;
  /** One cell's stdout and stderr together. */
  outputKb?: number;
}

export interface Config<Jobs extends readonly Job[] = readonly Job[]> {
  jobs: Jobs;
  /** How long the API waits for a pause's results. The default is 4 minutes. */
  callWindow?: Duration;
  anthropic?: AnthropicClient;
  taskQueue?: string;
  /** The path of your own workflows, which the worker runs beside ours. */
  workflowsPath?: string;
  sandbox?: Sandbox;
  /** Prices by model, in place of the price library's. */
  prices?: Record<string, Price>;
  /** Told, at least once, of each call that begins to wait for a person. */
  onWaiting?(event: { runId: string; job: string; waiting: WaitingCall[] }): unknown;
}

const size = z.number().positive().optional();
const rate = z.number().nonnegative();

const fields = z.strictObject({
  jobs: z.array(z.unknown()).min(1, 'expected at least one job'),
  callWindow: duration.optional(),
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
  onWaiting: callback.optional(),
});

export function defineConfig<const Jobs extends readonly Job[]>(config: Config<Jobs>): Config<Jobs> {
  checkFields('The config', fields, config);
  const room = callWindowOf(config) - marginOf(config);
  for (const job of config.jobs) {
    checkJob(job);
    checkPlatform(job, config.anthropic);
    for (const tool of job.tools) checkTimeout(tool, timeoutOf(tool, config), room);
  }
  const twice = firstDuplicate(config.jobs.map(({ name }) => name));
  if (twice) throw new UsageError(`The config has two jobs named "${twice}". Rename one.`);
  return config;
}

export function callWindowOf(config: Pick<Config, 'callWindow'>): number {
  return milliseconds(config.callWindow ?? '4m', 'callWindow');
}

/** An eighth of the window: the time kept back for the reply to arrive, and a tool's default timeout. */
export function marginOf(config: Config): number {
  return Math.ceil(callWindowOf(config) / 8);
}

export function timeoutOf(tool: Tool, config: Config): number {
  return milliseconds(tool.timeout ?? marginOf(config));
}

export function taskQueueOf(config: Config): string {
  return config.taskQueue ?? 'durable-ptc';
}

export function findJob(config: Config, name: string): Job {
  const job = config.jobs.find((candidate) => candidate.name === name);
  if (job) return job;
  const names = config.jobs.map((candidate) => candidate.name).join(', ');
  throw new UsageError(`The config has no job named ${JSON.stringify(name)}. Its jobs are: ${names}.`);
}

function checkTimeout(tool: Tool, timeout: number, room: number): void {
  if (tool.longRunning || timeout <= room) return;
  throw new UsageError(
    `Tool "${tool.name}" has a timeout of ${timeout / 1000}s, but the call window leaves it ${room / 1000}s. Shorten it, or set longRunning: true.`,
  );
}

/** The config's own queue, and then those of its tools. */
export function taskQueuesOf(config: Config): string[] {
  const ofTools = config.jobs.flatMap(({ tools }) => tools.flatMap(({ taskQueue }) => taskQueue ?? []));
  return [...new Set([taskQueueOf(config), ...ofTools])];
}
