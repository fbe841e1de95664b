import { randomInt } from 'node:crypto';
import { type Answer, type CellEvent, type Python, startPython } from '../../sandbox/python.js';
import type { Clock } from './clock.js';
import type { Reply } from './reply.js';
import type { ResolvedTurn } from './script.js';
import type { Settings } from './settings.js';
import type { Setup } from './setup.js';
import type { Result } from './transcript.js';
import { newId } from './wire.js';

export interface HostedCell extends Pick<ResolvedTurn, 'files' | 'stopReason'> {
  id: string;
  code: string;
  setup: Setup;
}

interface Call {
  id: string;
  name: string;
  input: unknown;
  answer?: Answer;
}

export type Progress = Exclude<CellEvent, { type: 'paused' }> | { type: 'paused'; calls: Call[] };

interface Pause {
  cell: HostedCell;
  /** All that Python waits for, in source order. */
  calls: Call[];
  /** Those that the client was last asked for. */
  asked: Call[];
  since: number;
}

/** A cell that catches its timeouts may go on calling; after this many pauses it is killed instead. */
const PAUSES_TO_UNWIND = 3;

/** One Python process, started when the first cell needs it. */
export class Container {
  readonly id = newId('container');
  expiresAt = Infinity;
  pause: Pause | undefined;
  /** The last continuation, kept for the client that sends it again. */
  answered: { callIds: string[]; cell: HostedCell; reply: Reply } | undefined;
  /** Every call that it has asked for. */
  readonly issued = new Set<string>();
  #python: Promise<Python> | undefined;
  #closed = false;

  constructor(
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  get closed(): boolean {
    return this.#closed;
  }

  async run(cell: HostedCell): Promise<Progress> {
    await this.#unwind();
    const python = await this.#start(cell.setup);
    return this.#track(cell, await python.run(cell.code, { now: this.clock.now() }));
  }

  async resume(pause: Pause, results: Map<string, Result>, arrivedAt: number): Promise<Progress> {
    if (arrivedAt - pause.since > this.clock.scaled(this.settings.callWindow)) return this.#timeOut(pause);
    for (const call of pause.asked) {
      const { text = '', isError } = results.get(call.id) ?? {};
      call.answer = isError && this.settings.isErrorRaises ? { timeout: text } : { text };
    }
    const answers = pause.calls.flatMap((call) => call.answer ?? []);
    return answers.length < pause.calls.length ? this.#ask(pause.cell, pause.calls) : this.#answer(pause, answers);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#stop();
  }

  async #start({ functions }: Setup): Promise<Python> {
    this.#python ??= startPython({
      sandbox: { dangerouslyRunWithoutIsolation: true, limits: { cellSeconds: 90, outputKb: 32_000 } },
      tools: [...functions.keys()],
      seed: randomInt(2 ** 31),
    });
    const python = await this.#python;
    if (this.#closed) python.close();
    return python;
  }

  async #stop(): Promise<void> {
    const python = this.#python;
    this.#python = undefined;
    this.pause = undefined;
    await python?.then(
      (started) => started.close(),
      () => {}, // The request that started it has reported why it did not start.
    );
  }

  /** Ends a cell that the client has walked away from, keeping the variables if the cell allows. */
  async #unwind(): Promise<void> {
    for (let left = PAUSES_TO_UNWIND; this.pause && left > 0; left--) await this.#timeOut(this.pause);
    if (this.pause) await this.#stop();
  }

  async #timeOut(pause: Pause): Promise<Progress> {
    const seconds = this.settings.callWindow / 1000;
    const timeout = (name: string) => `Calling tool ['${name}'] timed out (no response after ${seconds}s).`;
    const answers = pause.calls.map(({ name, answer }) => answer ?? { timeout: timeout(name) });
    const progress = await this.#answer(pause, answers);
    return progress.type === 'finished' ? { ...progress, returnCode: 0 } : progress;
  }

  async #answer({ cell }: Pause, answers: Answer[]): Promise<Progress> {
    const python = await this.#start(cell.setup);
    return this.#track(cell, await python.resume(answers, { now: this.clock.now() }));
  }

  async #track(cell: HostedCell, event: CellEvent): Promise<Progress> {
    this.pause = undefined;
    if (event.type === 'killed') await this.#stop();
    if (event.type !== 'paused') return event;
    const { functions } = cell.setup;
    const calls = event.calls.map(({ tool, input }) => ({
      id: newId('toolu'),
      name: functions.get(tool) ?? tool,
      input,
    }));
    return this.#ask(cell, calls);
  }

  #ask(cell: HostedCell, calls: Call[]): Progress {
    // The API keeps no order among gathered calls. Reversing them shows up a client that counts on one.
    const asked = calls
      .filter((call) => !call.answer)
      .slice(0, this.settings.maxCallsPerPause)
      .reverse();
    for (const { id } of asked) this.issued.add(id);
    this.pause = { cell, calls, asked, since: this.clock.now() };
    return { type: 'paused', calls: asked };
  }
}
