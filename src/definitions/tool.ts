import type { ClientBase } from 'pg';
import type { z } from 'zod';
import type { Duration } from '../base/duration.js';

export type Tool<Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> = ToolBase<Input, Output> &
  Implementation<z.output<Input>, z.input<Output>>;

export type ReadTool = Extract<Tool, { effect: 'read' }>;
export type WriteTool = Exclude<Tool, ReadTool>;

export interface ToolBase<Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> {
  /** The name that Claude calls. It must be a Python identifier, unless `callers` is `'direct'`. */
  name: string;
  /** Tells Claude what the tool does. If it is a function, it is called once at the start of each run. */
  description: string | (() => Awaitable<string>);
  /** An object schema that validates every call. */
  input: Input;
  /** A schema that validates every result. It is also described to Claude. By default, results are not validated. */
  output?: Output;
  /** Who may call the tool: Claude's code (the default), Claude directly, or both. */
  callers?: 'code' | 'direct' | 'both';
  /** The time limit for one attempt. The default is an eighth of `callWindow`, which is normally 30 seconds. */
  timeout?: Duration;
  /**
   * The maximum number of attempts at a call that throws or times out. The default is 3. A `once` write is not retried.
   */
  attempts?: number;
  /** Allows a `timeout` that is too long for the call window. The default is false. */
  longRunning?: boolean;
  /** Whether a call waits for a person's approval: a boolean, or a function of the input. The default is false. */
  approval?: boolean | Predicate<z.output<Input>>;
  /** The maximum number of calls running at once, across all workers. The default is 5 for `once`, else no limit. */
  concurrency?: number;
  /** The maximum number of calls started per second, across all workers. The default is no limit. */
  ratePerSecond?: number;
  /** The Temporal task queue for this tool's calls, if only some workers can run them. The default is the config's. */
  taskQueue?: string;
  /** Keeps this tool's effects and limits apart from those of another tool with the same name. */
  scope?: string;
}

type Awaitable<T> = T | Promise<T>;
// This is declared as a method so that a tool with a specific input type is still assignable to `Tool`.
type Predicate<Input> = { test(input: Input, context: KeyContext): Awaitable<boolean> }['test'];

export type Effect = 'read' | 'idempotent' | 'transactional' | 'once';

type Implementation<Input, Output> =
  | Read<Input, Output>
  | BulkRead<Input, Output>
  | Write<'idempotent' | 'once', Input, Output, ToolContext>
  | Write<'transactional', Input, Output, TransactionContext>;

interface Read<Input, Output> {
  effect: 'read';
  run(input: Input, context: ToolContext): Awaitable<Output>;
  runBulk?: never;
}

interface BulkRead<Input, Output> {
  effect: 'read';
  /** Answers many calls at once, in place of `run`. Returns one output or one `Error` for each input, in order. */
  runBulk(inputs: Input[], context: ToolContext): Awaitable<(Output | Error)[]>;
  /** The maximum number of inputs passed to one `runBulk`. The default is 500. */
  bulkSize?: number;
  run?: never;
}

export interface WriteOptions<Input, Output> {
  /** Earlier names of this tool. The effects that were recorded under them count as this tool's. */
  formerNames?: readonly string[];
  /** Input fields that explain the write and do not change it, such as a reason. Two calls may differ in these. */
  notes?: readonly string[];
  /** Asks the other system about a write in doubt. Returns the write's result if it was done, or else undefined. */
  lookUp?(input: Input, context: ToolContext): Awaitable<Output | undefined>;
  /** Returns the result for a dry run. The default is a placeholder that matches `output`. */
  dryRun?(input: Input): Awaitable<Output>;
}

interface Write<Kind extends Effect, Input, Output, Context> extends WriteOptions<Input, Output> {
  /** `'idempotent'` is safe to repeat, `'transactional'` writes through `context.db`, and `'once'` must not repeat. */
  effect: Kind;
  /** Names what the write changes, such as an invoice number. The same tool and key are one effect, across all runs. */
  key(input: Input, context: KeyContext): string;
  run(input: Input, context: Context): Awaitable<Output>;
  runBulk?: never;
}

export interface KeyContext {
  runId: string;
  /** The name of the run's job. */
  job: string;
  /** The run's input as JSON, with the defaults of the job's schema applied. */
  input: unknown;
  /** The run's scheduled time, or else the time at which it first started. */
  asOf: Date;
}

export interface ToolContext extends KeyContext {
  /** Aborted when the attempt times out. For a read, it is also aborted when the run is stopped. */
  signal: AbortSignal;
  /** The number of this attempt, counting from 1. */
  attempt: number;
  /** For a write, this is the same in every attempt, recovery and run that has the same tool and key. */
  idempotencyKey: string;
}

export interface TransactionContext extends ToolContext {
  /** An open transaction on the journal's database. The effect is recorded in the same transaction. */
  db: Pick<ClientBase, 'query'>;
}
