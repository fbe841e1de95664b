import { readFileSync } from 'node:fs';
import { z } from 'zod';
import type { Sandbox } from '../definitions/config.js';
import { DriverProcess } from './driver-process.js';
import { chooseLauncher } from './launcher.js';
import { KB, type Limits, MB, resolveLimits, SandboxUnavailableError } from './settings.js';

export interface CellClock {
  /** The time to set the cell's clock to, in epoch milliseconds. */
  now: number;
  /** In a replay, sleeps take no real time. */
  replay?: boolean;
}

/** The keys that lead to a field of `job_input`. */
export type FieldPath = string[];

/** In a script that was joined from cells, the clock is set to `now` when the code after `line` starts. */
export interface CellStart {
  line: number;
  now: number;
}

/** `timeout` raises `TimeoutError` with that message in the awaiting code, as the hosted container does. */
export type Answer = { text: string } | { timeout: string };

export type CellEvent =
  | { type: 'paused'; calls: { tool: string; input: unknown }[] }
  | { type: 'finished'; stdout: string; stderr: string; returnCode: number }
  /** The process has exited, and its variables are lost. */
  | { type: 'killed'; reason: string; fromOutside?: true };

const DriverMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('paused'), calls: z.array(z.object({ tool: z.string(), input: z.unknown() })).min(1) }),
  z.object({ type: z.literal('finished'), stdout: z.string(), stderr: z.string(), returnCode: z.int() }),
  z.object({ type: z.literal('exceeded'), limit: z.enum(['memory', 'output']) }),
]);

const FieldReport = z.object({ fieldsRead: z.array(z.int()).default([]) });

/**
 * Each module comes after the modules that it imports. A cell that prints a traceback itself shows their names,
 * function names and line numbers, so changing those can make a stored run print something else when it is replayed.
 */
const MODULES = [
  ['scratch', 'limits', 'channel', 'output', 'determinism', 'calls', 'tracebacks', 'idling', 'loop'],
  ['patching', 'files', 'machine', 'input_fields', 'joined_cells', 'driver'],
].flat();
/** This is long enough for a container engine to pull an image. */
const START_TIMEOUT_MS = 120_000;
const MAX_START_ATTEMPTS = 3;

const toBytes = (megabytes: number) => Math.ceil(megabytes * MB);
const readModule = (name: string) => readFileSync(new URL(`driver/${name}.py`, import.meta.url), 'utf8');

interface PythonOptions {
  sandbox: Sandbox;
  tools: string[];
  globals?: Record<string, unknown>;
  seed: number;
  /**
   * Fixed values for what would differ between machines: the scratch folder's name, and file times in epoch seconds.
   */
  machine?: { scratchName: string; fileTime: number };
  /** The fields of `job_input` to watch. `unreadFields` lists those that the code has not read. */
  watchedFields?: FieldPath[];
}

/** Starts a Python in which each of `tools` is an async function, or throws `SandboxUnavailableError`. */
export async function startPython(options: PythonOptions, attempt = 1): Promise<Python> {
  const { sandbox, tools, globals = {}, seed, machine, watchedFields = [] } = options;
  const limits = resolveLimits(sandbox);
  const {
    command,
    env,
    fix,
    processes = null,
    uid = null,
    ownNamespaces = false,
  } = await chooseLauncher(sandbox, limits);
  const startMessage = {
    modules: MODULES.map((name) => [name, readModule(name)]),
    limits: {
      memory_bytes: toBytes(limits.memoryMb),
      file_bytes: toBytes(limits.diskMb),
      processes,
      uid,
      scratch_name: machine?.scratchName ?? null,
    },
    setup: {
      tools,
      variables: globals,
      seed,
      output_bytes: limits.outputKb * KB,
      watched_fields: watchedFields,
      machine: machine ? { file_time: machine.fileTime, own_namespaces: ownNamespaces } : null,
    },
  };
  const driver = new DriverProcess([...command, '-s', '-c', readModule('boot')], env);
  try {
    const reply = await driver.request([startMessage], START_TIMEOUT_MS, `No reply in ${START_TIMEOUT_MS / 1000} s.`);
    if ('line' in reply && reply.line === '{"type": "ready"}\n') {
      return new Python(driver, limits, new Set(tools), watchedFields);
    }
    // A process that something else killed as it started says nothing about whether the sandbox works.
    if ('exitReason' in reply && reply.fromOutside && attempt < MAX_START_ATTEMPTS)
      return startPython(options, attempt + 1);
    const cause = driver.stderr || ('exitReason' in reply ? reply.exitReason : 'The launcher printed to stdout.');
    throw new SandboxUnavailableError(`The sandbox did not start: ${cause}\n${fix}`);
  } catch (error) {
    driver.stop('Python did not start.');
    throw error;
  }
}

/** Throws `SandboxUnavailableError` if Python does not start with these settings. */
export async function checkSandbox(sandbox: Sandbox = {}): Promise<void> {
  const python = await startPython({ sandbox, tools: [], seed: 0 });
  python.close();
  await python.ended;
}

/** One Python process. Its variables persist from one cell to the next. */
export class Python {
  readonly #driver: DriverProcess;
  readonly #limits: Limits;
  readonly #tools: Set<string>;
  readonly #unreadFields: Map<number, FieldPath>;
  /** While a cell is paused, this is the number of calls that are waiting for answers. */
  #state: 'idle' | 'running' | 'killed' | number = 'idle';
  #remainingMs = 0;
  #busyMs = 0;

  constructor(driver: DriverProcess, limits: Limits, tools: Set<string>, watchedFields: FieldPath[]) {
    this.#driver = driver;
    this.#limits = limits;
    this.#tools = tools;
    this.#unreadFields = new Map(watchedFields.entries());
  }

  get alive(): boolean {
    return this.#driver.alive;
  }

  /** Resolves when the process has exited, for any reason. */
  get ended(): Promise<void> {
    return this.#driver.exited;
  }

  /** The total running time of all cells so far. */
  get busyMs(): number {
    return this.#busyMs;
  }

  /** The watched fields that the code had not read when it last paused or finished. */
  get unreadFields(): FieldPath[] {
    return [...this.#unreadFields.values()];
  }

  async run(code: string, clock: CellClock, cellStarts: CellStart[] = []): Promise<CellEvent> {
    if (this.#state !== 'idle' && this.#state !== 'killed') throw new Error('The last cell has not finished.');
    this.#remainingMs = this.#limits.cellSeconds * 1000;
    return this.#runUntilEvent([{ code, cell_starts: cellStarts.map(({ line, now }) => [line, now]) }], clock);
  }

  /** Takes one answer for each call of the pause, in the same order. */
  async resume(answers: Answer[], clock: CellClock): Promise<CellEvent> {
    if (this.#state !== answers.length && this.#state !== 'killed') {
      const waiting = typeof this.#state === 'number' ? this.#state : 0;
      throw new Error(`Got ${answers.length} answers for ${waiting} waiting calls.`);
    }
    // Each answer is sent on its own line, because together they could exceed the maximum length of a string.
    return this.#runUntilEvent(answers, clock);
  }

  close(): void {
    this.#kill('Python was closed.');
  }

  async #runUntilEvent(messages: object[], { now, replay = false }: CellClock): Promise<CellEvent> {
    this.#state = 'running';
    const startedAt = performance.now();
    const reply = await this.#driver.request(
      [{ now, replay }, ...messages],
      Math.max(0, this.#remainingMs),
      `The code ran for over ${this.#limits.cellSeconds} s (sandbox.limits.cellSeconds) and was stopped.`,
    );
    const elapsedMs = performance.now() - startedAt;
    this.#remainingMs -= elapsedMs;
    this.#busyMs += elapsedMs;
    return 'exitReason' in reply ? this.#kill(reply.exitReason, reply.fromOutside) : this.#handleMessage(reply.line);
  }

  #handleMessage(line: string): CellEvent {
    const { message, fieldsRead = [] } = parseMessage(line) ?? {};
    for (const field of fieldsRead) this.#unreadFields.delete(field);
    switch (message?.type) {
      case 'paused':
        if (!message.calls.every(({ tool }) => this.#tools.has(tool))) {
          return this.#kill('Python broke the protocol: it called a tool that it was not given.');
        }
        this.#state = message.calls.length;
        return message;
      case 'finished':
        if (message.stdout.length + message.stderr.length > this.#limits.outputKb * KB) {
          return this.#killForLimit('output');
        }
        this.#state = 'idle';
        return message;
      case 'exceeded':
        return this.#killForLimit(message.limit);
      case undefined:
        return this.#kill('Python broke the protocol: it sent the worker a malformed message.');
    }
  }

  #killForLimit(limit: 'memory' | 'output'): CellEvent {
    const { memoryMb, outputKb } = this.#limits;
    return this.#kill(
      limit === 'memory'
        ? `The code needed over ${memoryMb} MB of memory (sandbox.limits.memoryMb) and was stopped.`
        : `The code printed over ${outputKb} KB of output (sandbox.limits.outputKb) and was stopped. Print less.`,
    );
  }

  #kill(reason: string, fromOutside?: true): CellEvent {
    this.#state = 'killed';
    this.#driver.stop(reason);
    return { type: 'killed', reason, fromOutside };
  }
}

function parseMessage(line: string) {
  try {
    const json: unknown = JSON.parse(line);
    return { message: DriverMessage.parse(json), ...FieldReport.parse(json) };
  } catch {
    return undefined;
  }
}
