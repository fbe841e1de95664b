import type { Anthropic } from '@anthropic-ai/sdk';
import { type Duration, toMilliseconds } from '../base/duration.js';
import { UsageError } from '../base/errors.js';
import type { Job } from './job.js';
import type { WaitingCall } from './run.js';
import type { Tool } from './tool.js';

export const DEFAULT_TASK_QUEUE = 'durable-ptc';

export interface Config<Jobs extends readonly Job[] = readonly Job[]> {
  jobs: Jobs;
  /** How long the API waits for the results of a pause. The default is 4 minutes. Change it only in tests. */
  callWindow?: Duration;
  /** Your own client, for another platform or a proxy. By default, a client is created from the environment. */
  anthropic?: AnthropicClient;
  /** The Temporal task queue. The default is `'durable-ptc'`. */
  taskQueue?: string;
  /** The path of a file with your own Temporal workflows, which the worker runs too. */
  workflowsPath?: string;
  /** How local cells and pinned scripts are run. The default is bubblewrap with the default limits. */
  sandbox?: Sandbox;
  /** Prices by model name. They override the built-in prices. */
  prices?: Record<string, Price>;
  /** Called at least once for each call that starts waiting for a person. */
  onWaiting?(event: { runId: string; job: string; waiting: WaitingCall[] }): unknown;
}

/** A client for any platform: the Claude API, Claude Platform on AWS, Foundry, Bedrock or Vertex. */
export interface AnthropicClient {
  beta: { messages: Pick<Anthropic['beta']['messages'], 'stream'> };
}

export interface Sandbox {
  /**
   * A command that starts Python in place of bubblewrap, such as
   * `['docker', 'run', '-i', '--rm', 'python:3.11', 'python3']`.
   */
  command?: string[];
  /** A Python executable or a virtual environment with the packages you need. The default is `python3` on the PATH. */
  python?: string;
  /** Gives Claude's code the same file and network access as the worker's user. The default is false. */
  dangerouslyRunWithoutIsolation?: boolean;
  /** The maximum number of Python processes on one worker. Further runs take turns. The default is 32. */
  concurrency?: number;
  limits?: SandboxLimits;
}

export interface SandboxLimits {
  /** The address space of each process. The default is 2048. */
  memoryMb?: number;
  /** How long one cell may run, not counting pauses. The default is 300. */
  cellSeconds?: number;
  /** The maximum number of processes and threads at once. The default is 32. */
  processes?: number;
  /** The size of the scratch folder. The default is 256. */
  diskMb?: number;
  /** The combined size of one cell's stdout and stderr. The default is 256. */
  outputKb?: number;
}

/** A model's prices. Those for tokens are in dollars per million. */
export interface Price {
  input: number;
  output: number;
  /** The default is a tenth of `input`. */
  cacheRead?: number;
  /** The price of writing to the five-minute cache. The default is 1.25 times `input`. */
  cacheWrite?: number;
  /** Dollars per thousand web searches. The default is 10. */
  webSearch?: number;
}

export function findJob(config: Config, name: string): Job {
  const job = config.jobs.find((candidate) => candidate.name === name);
  if (job) return job;
  const names = config.jobs.map((candidate) => candidate.name).join(', ');
  throw new UsageError(`The config has no job named ${JSON.stringify(name)}. Its jobs are: ${names}.`);
}

export function getCallWindowMs(config: Pick<Config, 'callWindow'>): number {
  return toMilliseconds(config.callWindow ?? '4m', 'callWindow');
}

/** Returns the part of the call window that is reserved for the reply to reach the API. */
export function getDeadlineMarginMs(config: Config): number {
  return Math.ceil(getCallWindowMs(config) / 8);
}

export function getToolTimeoutMs(tool: Tool, config: Config): number {
  return toMilliseconds(tool.timeout ?? getDeadlineMarginMs(config));
}

export function taskQueueOf(config: Config): string {
  return config.taskQueue ?? DEFAULT_TASK_QUEUE;
}

/** Returns the config's task queue, followed by the task queues of its tools. */
export function listTaskQueues(config: Config): string[] {
  const toolQueues = config.jobs.flatMap(({ tools }) => tools.flatMap(({ taskQueue }) => taskQueue ?? []));
  return [...new Set([taskQueueOf(config), ...toolQueues])];
}
