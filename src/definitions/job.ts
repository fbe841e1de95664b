import type {
  BetaContentBlockParam,
  BetaTextBlockParam,
  MessageCreateParamsBase,
} from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { z } from 'zod';
import type { Duration } from '../base/duration.js';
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
