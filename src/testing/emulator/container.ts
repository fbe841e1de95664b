import { randomInt } from 'node:crypto';
import { type Answer, type CellEvent, type Python, startPython } from '../../sandbox/python.js';
import type { Clock } from './clock.js';
import { newId } from './ids.js';
import type { ModelConfig } from './model-config.js';
import type { RoundResult } from './response.js';
import type { ResolvedTurn } from './script.js';
import type { Settings } from './settings.js';
import type { ToolResult } from './transcript.js';

export interface HostedCell extends Pick<ResolvedTurn, 'files' | 'stopReason'> {
  id: string;
  code: string;
  config: ModelConfig;
}

interface Call {
  id: string;
  name: string;
  input: unknown;
  answer?: Answer;
}

export type CellProgress = Exclude<CellEvent, { type: 'paused' }> | { type: 'paused'; calls: Call[] };

interface Pause {
  cell: HostedCell;
  /** Every call that the cell is waiting for, in source order. */
  calls: Call[];
  /** The calls in the last response, which `maxCallsPerPause` may have limited. */
  sentCalls: Call[];
  startedAt: number;
}

/** An abandoned cell can catch its timeouts and keep calling tools. After this many timeouts it is killed. */
const MAX_TIMEOUTS = 3;

/** A code execution container. Its Python process starts with the first cell. */
export class Container {
  readonly id = newId('container');
  expiresAt = Infinity;
  pause: Pause | undefined;
  closed = false;
  /** This is kept in case the client sends the same tool results again. */
  lastContinuation: { callIds: string[]; cell: HostedCell; result: RoundResult } | undefined;
  readonly issuedCallIds = new Set<string>();
  #python: Promise<Python> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  async run(cell: HostedCell): Promise<CellProgress> {
    await this.#endAbandonedCell();
    const python = await this.#ensurePython(cell.config);
    return this.#handleEvent(cell, await python.run(cell.code, { now: this.clock.now() }));
  }

  async resume(pause: Pause, results: Map<string, ToolResult>, arrivedAt: number): Promise<CellProgress> {
    if (arrivedAt - pause.startedAt > this.clock.toRealMs(this.settings.callWindow)) return this.#timeOut(pause);
    for (const call of pause.sentCalls) {
      const { text = '', isError } = results.get(call.id) ?? {};
      call.answer = isError && this.settings.isErrorRaises ? { timeout: text } : { text };
    }
    const answers = pause.calls.flatMap((call) => call.answer ?? []);
    if (answers.length < pause.calls.length) return this.#pauseOn(pause.cell, pause.calls);
    return this.#sendAnswers(pause, answers);
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.#stopPython();
  }

  async #ensurePython({ toolsByFunction }: ModelConfig): Promise<Python> {
    this.#python ??= startPython({
      sandbox: { dangerouslyRunWithoutIsolation: true, limits: { cellSeconds: 90, outputKb: 32_000 } },
      tools: [...toolsByFunction.keys()],
      seed: randomInt(2 ** 31),
    });
    const python = await this.#python;
    if (this.closed) python.close();
    return python;
  }

  async #stopPython(): Promise<void> {
    const python = this.#python;
    this.#python = undefined;
    this.pause = undefined;
    // If Python failed to start, the request that needed it has already reported the error.
    const started = await python?.catch(() => undefined);
    started?.close();
  }

  /** Times out the pending calls of an abandoned cell, so that the variables survive if the cell then ends. */
  async #endAbandonedCell(): Promise<void> {
    for (let left = MAX_TIMEOUTS; this.pause && left > 0; left--) await this.#timeOut(this.pause);
    if (this.pause) await this.#stopPython();
  }

  async #timeOut(pause: Pause): Promise<CellProgress> {
    const seconds = this.settings.callWindow / 1000;
    const message = (name: string) => `Calling tool ['${name}'] timed out (no response after ${seconds}s).`;
    const answers = pause.calls.map(({ name, answer }) => answer ?? { timeout: message(name) });
    const progress = await this.#sendAnswers(pause, answers);
    return progress.type === 'finished' ? { ...progress, returnCode: 0 } : progress;
  }

  async #sendAnswers({ cell }: Pause, answers: Answer[]): Promise<CellProgress> {
    const python = await this.#ensurePython(cell.config);
    return this.#handleEvent(cell, await python.resume(answers, { now: this.clock.now() }));
  }

  async #handleEvent(cell: HostedCell, event: CellEvent): Promise<CellProgress> {
    this.pause = undefined;
    if (event.type === 'killed') await this.#stopPython();
    if (event.type !== 'paused') return event;
    const toolName = (functionName: string) => cell.config.toolsByFunction.get(functionName) ?? functionName;
    const calls = event.calls.map(({ tool, input }) => ({ id: newId('toolu'), name: toolName(tool), input }));
    return this.#pauseOn(cell, calls);
  }

  #pauseOn(cell: HostedCell, calls: Call[]): CellProgress {
    const unanswered = calls.filter((call) => !call.answer);
    // The API does not promise an order for parallel calls. Reversing them exposes a client that relies on one.
    const sentCalls = unanswered.slice(0, this.settings.maxCallsPerPause).reverse();
    for (const { id } of sentCalls) this.issuedCallIds.add(id);
    this.pause = { cell, calls, sentCalls, startedAt: this.clock.now() };
    return { type: 'paused', calls: sentCalls };
  }
}
