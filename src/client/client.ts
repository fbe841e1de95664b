import type { Client as TemporalClient } from '@temporalio/client';
import { UsageError } from '../base/errors.js';
import type { Batch, BatchLimits, BatchOptions, ItemResult, Items } from '../definitions/batch.js';
import { type Config, taskQueueOf } from '../definitions/config.js';
import type { Endpoints } from '../definitions/endpoints.js';
import type { Job } from '../definitions/job.js';
import type { InputOf, NameOf, OutputOf } from '../definitions/job-types.js';
import type { Pin, Verification, VerifyOptions } from '../definitions/pinning.js';
import type { Run, RunOptions, WaitingCall } from '../definitions/run.js';
import type { ReportOptions } from '../report/read-report.js';
import type { Report } from '../report/report.js';
import {
  batchResults,
  batchStatus,
  cancelBatch,
  findBatch,
  listBatches,
  retryBatch,
  startBatch,
  waitForBatch,
} from './batches.js';
import { type CompareOptions, type Comparison, compare } from './compare.js';
import { ClientContext } from './context.js';
import { type DecisionOptions, decide, type Resolution, resolve } from './decisions.js';
import { type Purge, type PurgeOptions, type PurgeTarget, purge } from './purge.js';
import { report, reportPage } from './report.js';
import { cancelRun, listRuns, retryRun, runStatus, startRun } from './runs.js';
import { Schedules } from './schedules/index.js';
import { type WaitOptions, waitForRun } from './wait.js';
import { isPolled } from './workflow.js';

export interface RunHandle<Output> {
  id: string;
  wait(options?: WaitOptions): Promise<Run<Output>>;
}

export interface BatchHandle<Input, Output> {
  id: string;
  wait(options?: WaitOptions<Batch>): Promise<Batch>;
  results(): AsyncIterable<ItemResult<Input, Output>>;
}

/** Starts, watches and decides on runs and batches. Work is done by a worker. */
export class Client<Jobs extends readonly Job[] = readonly Job[]> {
  readonly schedules: Schedules<NameOf<Jobs>>;
  readonly #desk: ClientContext;
  readonly #onClosed: (() => Promise<void>) | undefined;

  constructor(desk: ClientContext, onClosed?: () => Promise<void>) {
    this.schedules = new Schedules(desk);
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

  /** Checks every item, and starts a run for each. With the `options.id` of a batch that exists, attaches to it. */
  async startBatch<Name extends NameOf<Jobs>>(
    job: Name,
    items: Items<InputOf<Jobs, Name>>,
    options: BatchOptions = {},
  ): Promise<BatchHandle<InputOf<Jobs, Name>, OutputOf<Jobs, Name>>> {
    const id = await startBatch(this.#desk, job, items, options);
    const results = () => this.results(id) as AsyncIterable<ItemResult<InputOf<Jobs, Name>, OutputOf<Jobs, Name>>>;
    return { id, wait: (how) => this.waitForBatch(id, how), results };
  }

  waitForBatch(id: string, options: WaitOptions<Batch> = {}): Promise<Batch> {
    return waitForBatch(this.#desk, id, options);
  }

  batchStatus(id: string): Promise<Batch> {
    return batchStatus(this.#desk, id);
  }

  /** A batch's items as they stand, in the input's order. */
  results(id: string): AsyncIterable<ItemResult> {
    return batchResults(this.#desk, id);
  }

  /** The latest batches, and every one that has not ended. */
  listBatches(): Promise<Batch[]> {
    return listBatches(this.#desk);
  }

  /** The status of whichever has the id: a run or a batch. */
  async find(id: string): Promise<Run | Batch> {
    return (await findBatch(this.#desk, id)) ? this.batchStatus(id) : this.status(id);
  }

  /** No call begins after this resolves. Started writes finish, and then the run or the batch ends. */
  async cancel(id: string): Promise<void> {
    const batch = await findBatch(this.#desk, id);
    return batch ? cancelBatch(this.#desk, batch) : cancelRun(this.#desk, id);
  }

  /**
   * Takes up a failed, incomplete or cancelled run again, without repeating an effect.
   * Of a batch, takes up the items that need it, with new limits if they are given.
   */
  async retry(id: string, { concurrency, maxCostUsd }: BatchLimits = {}): Promise<void> {
    const batch = await findBatch(this.#desk, id);
    if (batch) return retryBatch(this.#desk, batch, { concurrency, maxCostUsd });
    if ((concurrency ?? maxCostUsd) === undefined) return retryRun(this.#desk, id);
    throw new UsageError(
      `--max-cost and --concurrency are for a batch, and "${id}" is none. A run has the job's limits.`,
    );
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

  /** A completed run's working code as one script, proved by replay. It needs the sandbox on this machine. */
  async pin(id: string): Promise<Pin> {
    const { pinRun } = await import('../pinning/pin.js');
    return pinRun(this.#desk, await runStatus(this.#desk, id));
  }

  /** Replays a finished run's cells against the journal, with no tool and no model. It needs the sandbox too. */
  async verify(id: string, options: VerifyOptions = {}): Promise<Verification> {
    const { verifyRun } = await import('../pinning/verify.js');
    return verifyRun(this.#desk, await runStatus(this.#desk, id), options);
  }

  /** The evidence of a run or a batch, whole, as plain JSON. */
  report(id: string, options: ReportOptions = {}): Promise<Report> {
    return report(this.#desk, id, options, true);
  }

  /** The same evidence as one HTML page that needs nothing else. */
  reportPage(id: string, options: ReportOptions = {}): Promise<string> {
    return reportPage(this.#desk, id, options);
  }

  /** Runs a job with programmatic and then with direct calls, both as dry runs. The model is paid for both. */
  compare<Name extends NameOf<Jobs>>(
    job: Name,
    input?: InputOf<Jobs, Name>,
    options: CompareOptions = {},
  ): Promise<Comparison> {
    return compare(this.#desk, job, input, options);
  }

  /** Removes the data of ended runs and batches, and keeps what stops an effect from repeating. */
  purge(target: PurgeTarget, options: PurgeOptions = {}): Promise<Purge> {
    return purge(this.#desk, target, options);
  }

  /** Temporal's own client, on the same connection: for starting and signalling workflows of your own. */
  temporal(): Promise<TemporalClient> {
    return this.#desk.temporal(async (client) => client);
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
  const desk = new ClientContext(config, endpoints, notify);
  await desk.open();
  return new Client(desk, onClosed);
}
