import type { Anthropic } from '@anthropic-ai/sdk';
import { type Duration, toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import type { Job } from './job.js';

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

export function callWindowOf(config: Pick<Config, 'callWindow'>): number {
  return toMilliseconds(config.callWindow ?? '4m', 'callWindow');
}

/** An eighth of the window: the time kept back for the reply to arrive, and a tool's default timeout. */
export function deadlineMarginOf(config: Config): number {
  return Math.ceil(callWindowOf(config) / 8);
}

export function toolTimeoutOf(tool: Tool, config: Config): number {
  return toMilliseconds(tool.timeout ?? deadlineMarginOf(config));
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

/** The config's own queue, and then those of its tools. */
export function taskQueuesOf(config: Config): string[] {
  const ofTools = config.jobs.flatMap(({ tools }) => tools.flatMap(({ taskQueue }) => taskQueue ?? []));
  return [...new Set([taskQueueOf(config), ...ofTools])];
}

/** Dollars for a million tokens, and for a thousand web searches. */
export interface Price {
  input: number;
  output: number;
  /** The default is a tenth of `input`. */
  cacheRead?: number;
  /** For five minutes. The default is 1.25 times `input`. */
  cacheWrite?: number;
  /** The default is 10. */
  webSearch?: number;
}
