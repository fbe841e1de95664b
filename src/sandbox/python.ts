import { readFileSync } from 'node:fs';
import { z } from 'zod';
import type { Sandbox } from '../definitions/config.js';
import { DriverProcess } from './driver-process.js';
import { chooseLauncher } from './launcher.js';
import { KB, type Limits, limitsOf, MB, SandboxUnavailableError } from './settings.js';

export interface CellClock {
  /** What the cell's clock shows from here on, in epoch milliseconds. */
  now: number;
  /** In a replay, sleeps take no real time. */
  replay?: boolean;
}

/** `timeout` raises `TimeoutError` with that message in the awaiting code, as the hosted container does. */
export type Answer = { text: string } | { timeout: string };

export type CellEvent =
  | { type: 'paused'; calls: { tool: string; input: unknown }[] }
  | { type: 'finished'; stdout: string; stderr: string; returnCode: number }
  /** The process is gone, and its state with it. */
  | { type: 'killed'; reason: string; fromOutside?: true };

const DriverMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('paused'), calls: z.array(z.object({ tool: z.string(), input: z.unknown() })).min(1) }),
  z.object({ type: z.literal('finished'), stdout: z.string(), stderr: z.string(), returnCode: z.int() }),
  z.object({ type: z.literal('exceeded'), limit: z.enum(['memory', 'output']) }),
]);

/** Each comes after those that it imports. */
const MODULES = ['confinement', 'channel', 'output', 'determinism', 'calls', 'tracebacks', 'idling', 'loop', 'driver'];
/** Long enough for a container engine to pull an image. */
const START_SECONDS = 120;

const source = (name: string) => readFileSync(new URL(`driver/${name}.py`, import.meta.url), 'utf8');

/** Starts a Python in which each of `tools` is an async function, or throws `SandboxUnavailableError`. */
export async function startPython(options: {
  sandbox: Sandbox;
  tools: string[];
  globals?: Record<string, unknown>;
  seed: number;
}): Promise<Python> {
  const { sandbox, tools, globals = {}, seed } = options;
  const limits = limitsOf(sandbox);
  const { command, env, fix, processes = null, uid = null } = await chooseLauncher(sandbox, limits);
  const start = {
    modules: MODULES.map((name) => [name, source(name)]),
    confinement: {
      memory_bytes: Math.ceil(limits.memoryMb * MB),
      file_bytes: Math.ceil(limits.diskMb * MB),
      processes,
      uid,
    },
    setup: { tools, variables: globals, seed, output_bytes: limits.outputKb * KB },
  };
  const driver = new DriverProcess([...command, '-s', '-c', source('boot')], env);
  try {
    const reply = await driver.ask([start], START_SECONDS * 1000, `No answer came in ${START_SECONDS} s.`);
    if ('line' in reply && reply.line === '{"type": "ready"}\n') return new Python(driver, limits, new Set(tools));
    const cause = driver.stderr || ('ended' in reply ? reply.ended : 'The launcher printed to stdout.');
    throw new SandboxUnavailableError(`The sandbox did not start: ${cause}\n${fix}`);
  } catch (error) {
    driver.end('Python did not start.');
    throw error;
  }
}

/** Throws, with the fix, if no Python starts with these settings. */
export async function checkSandbox(sandbox: Sandbox = {}): Promise<void> {
  const python = await startPython({ sandbox, tools: [], seed: 0 });
  python.close();
  await python.ended;
}

/** One Python process. Its variables last from cell to cell. */
export class Python {
  readonly #driver: DriverProcess;
  readonly #limits: Limits;
  readonly #tools: Set<string>;
  /** A number is the count of calls that wait for answers. */
  #state: 'idle' | 'running' | 'killed' | number = 'idle';
  #millisecondsLeft = 0;
  #busyMs = 0;

  constructor(driver: DriverProcess, limits: Limits, tools: Set<string>) {
    this.#driver = driver;
    this.#limits = limits;
    this.#tools = tools;
  }

  get alive(): boolean {
    return this.#driver.alive;
  }

  /** Resolves when the process has gone, for whatever reason. */
  get ended(): Promise<void> {
    return this.#driver.gone;
  }

  /** The running time of all its cells so far. */
  get busyMs(): number {
    return this.#busyMs;
  }

  async run(code: string, moment: CellClock): Promise<CellEvent> {
    if (this.#state !== 'idle' && this.#state !== 'killed') throw new Error('The last cell has not finished.');
    this.#millisecondsLeft = this.#limits.cellSeconds * 1000;
    return this.#advance([{ code }], moment);
  }

  /** Takes one answer for each call of the pause, in the same order. */
  async resume(answers: Answer[], moment: CellClock): Promise<CellEvent> {
    if (this.#state !== answers.length && this.#state !== 'killed') {
      const waiting = typeof this.#state === 'number' ? this.#state : 0;
      throw new Error(`Got ${answers.length} answers for ${waiting} waiting calls.`);
    }
    // A line each, as all of them together could be longer than a string may be.
    return this.#advance(answers, moment);
  }

  close(): void {
    this.#kill('Python was closed.');
  }

  async #advance(messages: object[], { now, replay = false }: CellClock): Promise<CellEvent> {
    this.#state = 'running';
    const began = performance.now();
    const reply = await this.#driver.ask(
      [{ now, replay }, ...messages],
      Math.max(0, this.#millisecondsLeft),
      `The code ran for over ${this.#limits.cellSeconds} s (sandbox.limits.cellSeconds) and was stopped.`,
    );
    const took = performance.now() - began;
    this.#millisecondsLeft -= took;
    this.#busyMs += took;
    return 'ended' in reply ? this.#kill(reply.ended, reply.fromOutside) : this.#accept(reply.line);
  }

  #accept(line: string): CellEvent {
    const message = parse(line);
    switch (message?.type) {
      case 'paused':
        if (!message.calls.every(({ tool }) => this.#tools.has(tool))) {
          return this.#kill('Python broke the protocol: it called a tool that it was not given.');
        }
        this.#state = message.calls.length;
        return message;
      case 'finished':
        if (message.stdout.length + message.stderr.length > this.#limits.outputKb * KB) return this.#exceeded('output');
        this.#state = 'idle';
        return message;
      case 'exceeded':
        return this.#exceeded(message.limit);
      case undefined:
        return this.#kill('Python broke the protocol: it sent the worker a malformed message.');
    }
  }

  #exceeded(limit: 'memory' | 'output'): CellEvent {
    const { memoryMb, outputKb } = this.#limits;
    return this.#kill(
      limit === 'memory'
        ? `The code needed over ${memoryMb} MB of memory (sandbox.limits.memoryMb) and was stopped.`
        : `The code printed over ${outputKb} KB of output (sandbox.limits.outputKb) and was stopped. Print less.`,
    );
  }

  #kill(reason: string, fromOutside?: true): CellEvent {
    this.#state = 'killed';
    this.#driver.end(reason);
    return { type: 'killed', reason, fromOutside };
  }
}

function parse(line: string): z.infer<typeof DriverMessage> | undefined {
  try {
    return DriverMessage.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
