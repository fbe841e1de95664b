import type {
  BetaContentBlockParam,
  BetaTextBlockParam,
  MessageCreateParamsBase,
} from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { z } from 'zod';
import type { Duration } from '../base/duration.js';
import type { BatchLimits } from './batch.js';
import type { Tool } from './tool.js';

export interface Job<
  Name extends string = string,
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
> {
  /** Identifies the job in commands and in the client. Use up to 100 letters, digits, dots, hyphens or underscores. */
  name: Name;
  model: string;
  /** The task for Claude: text, or a function of the run's input and date that returns text or content blocks. */
  prompt: string | PromptFunction<z.output<Input>>;
  tools: readonly Tool[];
  /** Validates each run's input before the run starts. By default, any JSON is accepted. */
  input?: Input;
  /** The object schema of the run's answer. It adds a tool, `submit_result`, that Claude calls with the answer. */
  output?: Output;
  /** The system prompt. The default is none. */
  system?: string | BetaTextBlockParam[];
  /** Other Messages API parameters. By default, `max_tokens` is 32,000 and prompt caching is on. */
  params?: Params;
  /** A run that reaches one of these limits fails. Each limit has a default. */
  limits?: Limits;
  /** Runs the job on a timetable, after `durable-ptc schedule sync`. The default is no schedule. */
  schedule?: Schedule<z.input<Input>>;
  /** Where cells run: in Anthropic's container (`'hosted'`, the default), or in the worker's sandbox (`'local'`). */
  execution?: 'hosted' | 'local';
  /** Whether the API stores the conversation between rounds. The default is true when hosted, and false when local. */
  threads?: boolean;
  /** The path of a pinned script, which runs in place of the model. */
  pinned?: string;
  /** What a run does when its pinned script fails: fail too (the default), or let Claude finish the job. */
  onPinnedFailure?: 'fail' | 'claude';
}

export type Prompt = string | BetaContentBlockParam[];

/** This is declared as a method so that a job with a specific input type is still assignable to `Job`. */
type PromptFunction<Input> = { prompt(input: Input, context: { asOf: Date }): Prompt | Promise<Prompt> }['prompt'];

/** The Messages API parameters that a job may set. `tools` is for server tools, such as web search. */
export type Params = Partial<
  Omit<MessageCreateParamsBase, 'model' | 'messages' | 'system' | 'stream' | 'container' | 'thread' | 'resumption'>
>;

export interface Limits {
  /** The maximum cost of a run, in dollars. The default is 50, if the model's price is known. */
  costUsd?: number;
  /** The maximum number of tool calls in a run. The default is 100,000. */
  calls?: number;
  /** The maximum number of turns that Claude takes in a run. The default is 100. */
  turns?: number;
  /** The maximum duration of a run, not counting time spent waiting for a person. The default is 24 hours. */
  duration?: Duration;
}

/** When a job runs, and on what input. `concurrency` and `maxCostUsd` apply only together with `items`. */
export interface Schedule<Input = unknown> extends BatchLimits {
  /** Five cron fields, such as `'0 4 * * *'`, or a name such as `'@daily'`. */
  cron: string;
  /** An IANA time zone name. The default is UTC. */
  timezone?: string;
  /** The input of each scheduled run, or a function that returns it for the scheduled time. */
  input?: Input | ((context: { asOf: Date }) => Input | Promise<Input>);
  /** Use this in place of `input` to make each firing start a batch with the returned items. */
  items?(context: { asOf: Date }): Iterable<Input> | AsyncIterable<Input> | Promise<Iterable<Input>>;
  /** The path of a pinned script that only the scheduled runs use. */
  pinned?: string;
}
