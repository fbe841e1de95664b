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
import * as batches from './batches.js';
import { type CompareOptions, type Comparison, compare } from './compare.js';
import { ClientContext } from './context.js';
import { type DecisionOptions, decide, type Resolution, resolve } from './decisions.js';
import { type Purge, type PurgeOptions, type PurgeTarget, purge } from './purge.js';
import { getReport, renderReportPage } from './report.js';
import * as runs from './runs.js';
import { Schedules } from './schedules/index.js';
import type { WaitOptions } from './wait.js';
import { hasPoller } from './workflow.js';

export interface RunHandle<Output> {
  id: string;
  wait(options?: WaitOptions): Promise<Run<Output>>;
}

export interface BatchHandle<Input, Output> {
  id: string;
  wait(options?: WaitOptions<Batch>): Promise<Batch>;
  results(): AsyncIterable<ItemResult<Input, Output>>;
}

/** Starts and watches runs and batches, and records people's decisions. Workers execute the runs. */
export class Client<Jobs extends readonly Job[] = readonly Job[]> {
  readonly schedules: Schedules<NameOf<Jobs>>;
  readonly #context: ClientContext;
  readonly #onClosed: (() => Promise<void>) | undefined;

  constructor(context: ClientContext, onClosed?: () => Promise<void>) {
    this.schedules = new Schedules(context);
    this.#context = context;
    this.#onClosed = onClosed;
  }

  /** Starts a run, or attaches to the existing run with `options.id`. */
  async start<Name extends NameOf<Jobs>>(
    job: Name,
    input?: InputOf<Jobs, Name>,
    options: RunOptions = {},
  ): Promise<RunHandle<OutputOf<Jobs, Name>>> {
    const id = await runs.startRun(this.#context, job, input, options);
    return { id, wait: (waitOptions) => this.wait(id, waitOptions) as Promise<Run<OutputOf<Jobs, Name>>> };
  }

  /** Starts a run and waits for it. It does not throw if the run fails, so check the returned `status`. */
  async run<Name extends NameOf<Jobs>>(
    job: Name,
    input?: InputOf<Jobs, Name>,
    options: RunOptions & WaitOptions = {},
  ): Promise<Run<OutputOf<Jobs, Name>>> {
    return (await this.start(job, input, options)).wait(options);
  }

  wait(id: string, options: WaitOptions = {}): Promise<Run> {
    return runs.waitForRun(this.#context, id, options);
  }

  status(id: string): Promise<Run> {
    return runs.getRun(this.#context, id);
  }

  /** Returns the latest runs, and every run with a call that waits for a person. */
  list(): Promise<Run[]> {
    return runs.listRuns(this.#context);
  }

  /** Validates every item and starts a run for each, or attaches to the existing batch with `options.id`. */
  async startBatch<Name extends NameOf<Jobs>>(
    job: Name,
    items: Items<InputOf<Jobs, Name>>,
    options: BatchOptions = {},
  ): Promise<BatchHandle<InputOf<Jobs, Name>, OutputOf<Jobs, Name>>> {
    const id = await batches.startBatch(this.#context, job, items, options);
    const results = () => this.results(id) as AsyncIterable<ItemResult<InputOf<Jobs, Name>, OutputOf<Jobs, Name>>>;
    return { id, wait: (waitOptions) => this.waitForBatch(id, waitOptions), results };
  }

  waitForBatch(id: string, options: WaitOptions<Batch> = {}): Promise<Batch> {
    return batches.waitForBatch(this.#context, id, options);
  }

  batchStatus(id: string): Promise<Batch> {
    return batches.getBatch(this.#context, id);
  }

  /** Yields the current result of each item in a batch, in input order. */
  results(id: string): AsyncIterable<ItemResult> {
    return batches.streamResults(this.#context, id);
  }

  /** Returns the latest batches, and every batch that has not ended. */
  listBatches(): Promise<Batch[]> {
    return batches.listBatches(this.#context);
  }

  /** Returns the run or the batch that has this id. */
  async find(id: string): Promise<Run | Batch> {
    return (await batches.findBatch(this.#context, id)) ? this.batchStatus(id) : this.status(id);
  }

  /** Cancels a run or a batch. No call starts after this resolves, and writes in progress are allowed to finish. */
  async cancel(id: string): Promise<void> {
    const batch = await batches.findBatch(this.#context, id);
    return batch ? batches.cancelBatch(this.#context, batch) : runs.cancelRun(this.#context, id);
  }

  /**
   * Retries a failed, incomplete or cancelled run, without repeating an effect.
   * For a batch, retries the items that did not complete, under the new limits if any are given.
   */
  async retry(id: string, { concurrency, maxCostUsd }: BatchLimits = {}): Promise<void> {
    const batch = await batches.findBatch(this.#context, id);
    if (batch) return batches.retryBatch(this.#context, batch, { concurrency, maxCostUsd });
    if ((concurrency ?? maxCostUsd) === undefined) return runs.retryRun(this.#context, id);
    throw new UsageError(
      `--max-cost and --concurrency only apply to a batch, and "${id}" is not a batch. A run uses its job's limits.`,
    );
  }

  /** Approves one call by its id, or all of a run's waiting calls by the run's id. Returns the approved calls. */
  approve(id: string, options: DecisionOptions = {}): Promise<WaitingCall[]> {
    return decide(this.#context, id, 'approved', options);
  }

  reject(id: string, options: DecisionOptions = {}): Promise<WaitingCall[]> {
    return decide(this.#context, id, 'rejected', options);
  }

  /** Records whether a write in doubt was done. With a run's id, it resolves all of that run's writes in doubt. */
  async resolve(id: string, resolution: Resolution, options: DecisionOptions = {}): Promise<WaitingCall[]> {
    return resolve(this.#context, id, resolution, options);
  }

  /** Returns a completed run's working code as one script, verified by replay. It needs the sandbox on this machine. */
  async pin(id: string): Promise<Pin> {
    const { pinRun } = await import('../pinning/pin.js');
    return pinRun(this.#context, await runs.getRun(this.#context, id));
  }

  /** Replays a finished run's cells against the journal, without calling a tool or the model. It needs the sandbox. */
  async verify(id: string, options: VerifyOptions = {}): Promise<Verification> {
    const { verifyRun } = await import('../pinning/verify.js');
    return verifyRun(this.#context, await runs.getRun(this.#context, id), options);
  }

  /** Returns the full report of a run or a batch as plain JSON. */
  report(id: string, options: ReportOptions = {}): Promise<Report> {
    return getReport(this.#context, id, options, true);
  }

  /** Returns the report as a self-contained HTML page. */
  reportPage(id: string, options: ReportOptions = {}): Promise<string> {
    return renderReportPage(this.#context, id, options);
  }

  /** Runs a job with calls from a script and then with direct calls. Both are dry runs, and both cost model tokens. */
  compare<Name extends NameOf<Jobs>>(
    job: Name,
    input?: InputOf<Jobs, Name>,
    options: CompareOptions = {},
  ): Promise<Comparison> {
    return compare(this.#context, job, input, options);
  }

  /** Deletes the data of ended runs and batches, except the ledger records that prevent repeated writes. */
  purge(target: PurgeTarget, options: PurgeOptions = {}): Promise<Purge> {
    return purge(this.#context, target, options);
  }

  /** Returns Temporal's client on the same connection, for starting and signalling your own workflows. */
  temporal(): Promise<TemporalClient> {
    return this.#context.temporal(async (client) => client);
  }

  /** Returns whether a worker has polled the queue in about the last minute. */
  hasWorker(taskQueue = taskQueueOf(this.#context.config)): Promise<boolean> {
    return hasPoller(this.#context, taskQueue);
  }

  async close(): Promise<void> {
    await this.#context.close();
    await this.#onClosed?.();
  }
}

export async function openClient<Jobs extends readonly Job[]>(
  config: Config<Jobs>,
  endpoints: Endpoints,
  { notify = console.error, onClosed }: { notify?: (line: string) => void; onClosed?: () => Promise<void> } = {},
): Promise<Client<Jobs>> {
  const context = new ClientContext(config, endpoints, notify);
  await context.open();
  return new Client(context, onClosed);
}
