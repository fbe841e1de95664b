import type {
  BetaContentBlockParam,
  BetaTextBlockParam,
  MessageCreateParamsBase,
} from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { z } from 'zod';
import { checkJob } from './check-job.js';
import type { Duration } from './duration.js';
import { messageOf, UsageError } from './errors.js';
import { describeIssues } from './fields.js';
import { toJson } from './json.js';
import { formatBytes, SIZES } from './sizes.js';
import type { Tool } from './tool.js';

export type Prompt = string | BetaContentBlockParam[];

/** Messages API parameters that a job may set. `tools` takes server tools. */
export type Params = Partial<
  Omit<MessageCreateParamsBase, 'model' | 'messages' | 'system' | 'stream' | 'container' | 'thread' | 'resumption'>
>;

export interface Limits {
  /** The default is 50, for a model whose price is known. */
  costUsd?: number;
  /** The default is 100,000. */
  calls?: number;
  /** How often the model may be sampled. The default is 100. */
  turns?: number;
  /** The default is 24 hours. Waiting for a person does not count. */
  duration?: Duration;
}

export interface Schedule<Input = unknown> {
  cron: string;
  /** An IANA name. The default is UTC. */
  timezone?: string;
  /** The run's input. */
  input?: Input | ((context: { asOf: Date }) => Input | Promise<Input>);
  /** In place of `input`: each firing starts a batch with these items. */
  items?(context: { asOf: Date }): Iterable<Input> | AsyncIterable<Input> | Promise<Iterable<Input>>;
  /** With `items`: the most runs at once. */
  concurrency?: number;
  /** With `items`: the batch's dollar limit. */
  maxCostUsd?: number;
  /** A pinned script for the scheduled runs alone. */
  pinned?: string;
}

type PromptOf<Input> = { prompt(input: Input, context: { asOf: Date }): Prompt | Promise<Prompt> }['prompt'];

export interface Job<
  Name extends string = string,
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
> {
  name: Name;
  model: string;
  prompt: string | PromptOf<z.output<Input>>;
  tools: readonly Tool[];
  input?: Input;
  /** Gives the job a tool, `submit_result`, that takes this object. */
  output?: Output;
  system?: string | BetaTextBlockParam[];
  params?: Params;
  limits?: Limits;
  schedule?: Schedule<z.input<Input>>;
  /** Where cells run: in Anthropic's container (the default), or in the worker's sandbox. */
  execution?: 'hosted' | 'local';
  /** Whether the API holds the conversation between rounds. The default is on when hosted, and off when local. */
  threads?: boolean;
  /** The path of a pinned script, to run in place of the model. */
  pinned?: string;
  /** What a run does when its pinned script breaks. The default is to fail. */
  onPinnedFailure?: 'fail' | 'claude';
}

export function defineJob<
  const Name extends string,
  Input extends z.ZodType = z.ZodUnknown,
  Output extends z.ZodType = z.ZodNull,
>(job: Job<Name, Input, Output>): Job<Name, Input, Output> {
  checkJob(job);
  return job;
}

/** The input as the journal keeps it: plain JSON that the job's schema accepts. No input is an empty object. */
export function checkedInput(job: Job, given: unknown): unknown {
  const text = inputText(given ?? {});
  if (Buffer.byteLength(text) > SIZES.jobInput) {
    throw new UsageError(`The input is over ${formatBytes(SIZES.jobInput)}. Let a tool fetch the data instead.`);
  }
  const input: unknown = JSON.parse(text);
  parseInput(job, input);
  return input;
}

function inputText(given: unknown): string {
  try {
    // Read back as a number, a bigint would lose digits. JSON.stringify refuses one.
    JSON.stringify(given);
    return toJson(given);
  } catch (error) {
    throw new UsageError(`The input must be plain JSON. ${messageOf(error)}`);
  }
}

export function parseInput(job: Job, input: unknown): unknown {
  const parsed = job.input?.safeParse(input) ?? { data: input, error: undefined };
  if (!parsed.error) return parsed.data;
  const wantsDate = parsed.error.issues.some((issue) => issue.code === 'invalid_type' && issue.expected === 'date');
  const hint = wantsDate ? '. An input travels as JSON, so a date needs z.coerce.date()' : '';
  throw new UsageError(`The input does not fit job "${job.name}". ${describeIssues(parsed.error)}${hint}`);
}
