import type { ClientBase } from 'pg';
import type { z } from 'zod';
import type { Duration } from '../base/duration.js';

export type Effect = 'read' | 'idempotent' | 'transactional' | 'once';

export interface KeyContext {
  runId: string;
  /** The run's scheduled time, or else its first start. */
  asOf: Date;
}

export interface ToolContext extends KeyContext {
  /** Aborted when the attempt times out, and for a read also when the run is stopped. */
  signal: AbortSignal;
  /** Counts from 1. */
  attempt: number;
  /** For a write, the same in every attempt, recovery and run that has this tool and key. */
  idempotencyKey: string;
}

export interface TransactionContext extends ToolContext {
  /** The open transaction, on the journal's database, that also records the effect. */
  db: Pick<ClientBase, 'query'>;
}

type Awaitable<T> = T | Promise<T>;
// Written as a method so that a tool with its own input type is still a `Tool`.
type Predicate<Input> = { test(input: Input): Awaitable<boolean> }['test'];

interface Common<Input extends z.ZodType, Output extends z.ZodType> {
  name: string;
  /** A function is called once, as each run begins. */
  description: string | (() => Awaitable<string>);
  input: Input;
  /** Results are checked against it, and it is described to Claude. */
  output?: Output;
  /** Who may call it: Claude's scripts (the default), Claude itself, or both. */
  callers?: 'code' | 'direct' | 'both';
  /** For one attempt. The default is an eighth of `callWindow`. */
  timeout?: Duration;
  /** The default is 3. */
  attempts?: number;
  /** Allows a `timeout` beyond the window. */
  longRunning?: boolean;
  approval?: boolean | Predicate<z.output<Input>>;
  /** The most calls in flight, over all workers. */
  concurrency?: number;
  /** The most calls begun in a second, over all workers. */
  ratePerSecond?: number;
  taskQueue?: string;
}

interface Read<Input, Output> {
  effect: 'read';
  run(input: Input, context: ToolContext): Awaitable<Output>;
  runBulk?: never;
}

interface BulkRead<Input, Output> {
  effect: 'read';
  /** One output or one `Error` for each input, in order. */
  runBulk(inputs: Input[], context: ToolContext): Awaitable<(Output | Error)[]>;
  /** The most inputs at once. The default is 500. */
  bulkSize?: number;
  run?: never;
}

interface Write<Kind extends Effect, Input, Output, Context> {
  effect: Kind;
  /** Names the effect in the world. With the tool's name, it identifies one effect for ever. */
  key(input: Input, context: KeyContext): string;
  run(input: Input, context: Context): Awaitable<Output>;
  runBulk?: never;
}

type Behaviour<Input, Output> =
  | Read<Input, Output>
  | BulkRead<Input, Output>
  | Write<'idempotent' | 'once', Input, Output, ToolContext>
  | Write<'transactional', Input, Output, TransactionContext>;

export type Tool<Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> = Common<Input, Output> &
  Behaviour<z.output<Input>, z.input<Output>>;

export type ReadTool = Extract<Tool, { effect: 'read' }>;
export type WriteTool = Exclude<Tool, ReadTool>;
