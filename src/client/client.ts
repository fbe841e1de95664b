import type { z } from 'zod';
import { type Config, taskQueueOf } from '../definitions/config.js';
import type { Endpoints } from '../definitions/endpoints.js';
import type { Job } from '../definitions/job.js';
import type { RunOptions } from '../definitions/order.js';
import type { Run, WaitingCall } from '../definitions/run.js';
import { type DecisionOptions, decide, type Resolution, resolve } from './decisions.js';
import { Desk } from './desk.js';
import { cancelRun, listRuns, retryRun, runStatus, startRun } from './runs.js';
import { type WaitOptions, waitForRun } from './wait.js';
import { isPolled } from './workflow.js';

type Named<Jobs extends readonly Job[], Name> = Jobs[number] extends infer Each
  ? Each extends Job
    ? Name extends Each['name']
      ? Each
      : never
    : never
  : never;
export type NameOf<Jobs extends readonly Job[]> = Jobs[number]['name'];
export type InputOf<Jobs extends readonly Job[], Name> = z.input<NonNullable<Named<Jobs, Name>['input']>>;
export type OutputOf<Jobs extends readonly Job[], Name> = z.output<NonNullable<Named<Jobs, Name>['output']>>;

export interface RunHandle<Output> {
  id: string;
  wait(options?: WaitOptions): Promise<Run<Output>>;
}

/** Starts, watches and decides on runs. Work is done by a worker. */
export class Client<Jobs extends readonly Job[] = readonly Job[]> {
  readonly #desk: Desk;
  readonly #onClosed: (() => Promise<void>) | undefined;

  constructor(desk: Desk, onClosed?: () => Promise<void>) {
    this.#desk = desk;
    this.#onClosed = onClosed;
  }

  /** Starts a run, or attaches to the one that has `options.id`. */
  async start<Name extends NameOf<Jobs>>(
    job: Name,
    input?: InputOf<Jobs, Name>,
    options: RunOptions = {},
  ): Promise<RunHandle<OutputOf<Jobs, Name>>> {
    const id = await startRun(this.#desk, job, input, options);
    return { id, wait: (how) => this.wait(id, how) as Promise<Run<OutputOf<Jobs, Name>>> };
  }

  /** Starts a run and waits for it. A run that does not complete is returned too: look at its `status`. */
  async run<Name extends NameOf<Jobs>>(
    job: Name,
    input?: InputOf<Jobs, Name>,
    options: RunOptions & WaitOptions = {},
  ): Promise<Run<OutputOf<Jobs, Name>>> {
    return (await this.start(job, input, options)).wait(options);
  }

  wait(id: string, options: WaitOptions = {}): Promise<Run> {
    return waitForRun(this.#desk, id, options);
  }

  status(id: string): Promise<Run> {
    return runStatus(this.#desk, id);
  }

  /** The latest runs, and every run that has a call waiting for a person. */
  list(): Promise<Run[]> {
    return listRuns(this.#desk);
  }

  /** No call begins after this resolves. Started writes finish, and then the run ends. */
  cancel(id: string): Promise<void> {
    return cancelRun(this.#desk, id);
  }

  /** Takes up a failed, incomplete or cancelled run again, without repeating an effect. */
  retry(id: string): Promise<void> {
    return retryRun(this.#desk, id);
  }

  /** Takes a call's id, or a run's for all of its calls that wait for approval. Gives the calls that it decided. */
  approve(id: string, options: DecisionOptions = {}): Promise<WaitingCall[]> {
    return decide(this.#desk, id, 'approved', options);
  }

  reject(id: string, options: DecisionOptions = {}): Promise<WaitingCall[]> {
    return decide(this.#desk, id, 'rejected', options);
  }

  /** Says what became of a write in doubt, or of all of a run's. */
  async resolve(id: string, resolution: Resolution, options: DecisionOptions = {}): Promise<WaitingCall[]> {
    return resolve(this.#desk, id, resolution, options);
  }

  /** Whether a worker has polled the queue in about the last minute. */
  hasWorker(taskQueue = taskQueueOf(this.#desk.config)): Promise<boolean> {
    return isPolled(this.#desk, taskQueue);
  }

  async close(): Promise<void> {
    await this.#desk.close();
    await this.#onClosed?.();
  }
}

export async function openClient<Jobs extends readonly Job[]>(
  config: Config<Jobs>,
  endpoints: Endpoints,
  { notify = console.error, onClosed }: { notify?: (line: string) => void; onClosed?: () => Promise<void> } = {},
): Promise<Client<Jobs>> {
  const desk = new Desk(config, endpoints, notify);
  await desk.open();
  return new Client(desk, onClosed);
}
