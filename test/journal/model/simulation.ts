// One interleaving: a few runs pay the same invoices through the real `runCalls`, first with faults and then without.
// This file stands in for Temporal, the bank and the people.

import assert from 'node:assert/strict';
import { z } from 'zod';
import { ServiceError } from '../../../src/base/errors.js';
import { RetryableError } from '../../../src/base/retry.js';
import { runCalls } from '../../../src/calls/run-calls.js';
import { Permit } from '../../../src/calls/throttle.js';
import { callDigest } from '../../../src/definitions/ids.js';
import { RetryLater } from '../../../src/definitions/retry-later.js';
import { ToolError } from '../../../src/definitions/tool-error.js';
import { recordApproval, recordResolution } from '../../../src/journal/decisions.js';
import { appendEntry } from '../../../src/journal/entries.js';
import { LEASE_MS, markOpenEffectsInDoubt } from '../../../src/journal/ledger.js';
import { endRun, reopenRuns, stopRun } from '../../../src/journal/runs.js';
import { readWaiting } from '../../../src/journal/waiting.js';
import { Blocked, type Database } from './database.js';
import { Scheduler } from './scheduler.js';
import { APPROVAL_OVER, SPELLINGS, World } from './world.js';

const MAX_STEPS = 5000;
const FROZEN = 0.001;
const PAYMENT = z.object({ account: z.number(), invoice: z.string(), amount: z.number(), note: z.string() });
const ignore = () => {};

export class Simulation {
  readonly scheduler: Scheduler;
  readonly #world: World;
  readonly #tool: any;
  readonly #runs: any[] = [];
  /** Each has a `status`, which is ready, running, paused, waiting or settled. */
  readonly #calls: any[] = [];
  /** Each seed has its own mix of faults, since a rare order of events can need one kind without the others. */
  readonly #rates: Record<string, number>;
  #hasFaults = true;
  #workerCount = 0;
  #errors: unknown[] = [];

  constructor(
    private readonly database: Database,
    private readonly seed: number,
  ) {
    this.scheduler = new Scheduler(seed);
    const effect = this.scheduler.pick(['once', 'once', 'idempotent', 'idempotent', 'transactional']);
    const rate = (...choices) => this.scheduler.pick(choices);
    this.#rates = {
      crash: rate(0, 0.02, 0.1),
      freeze: rate(0, 0.1, 0.3),
      restart: rate(0, 0.1, 0.3),
      cancel: rate(0, 0.02),
    };
    this.#world = new World(effect);
    this.#tool = {
      name: 'pay',
      effect,
      input: PAYMENT,
      notes: ['note'],
      key: ({ account, invoice }) => `${account}/${invoice}`,
      approval: ({ amount }) => amount > APPROVAL_OVER,
      run: (_payment, { db }) => this.#pay(db),
      lookUp: effect !== 'transactional' && this.scheduler.chance(0.3) ? this.#lookUp : undefined,
    };
  }

  /** Throws if a promise is broken. */
  async run() {
    const { scheduler, database } = this;
    // An earlier seed may have left the tool paused.
    await database.passTime();
    await this.#createRuns();
    const faultySteps = scheduler.pick([40, 80, 120]);
    for (let step = 0; ; step++) {
      this.#hasFaults = step < faultySteps;
      scheduler.isFair = !this.#hasFaults;
      const events = this.#listEvents();
      if (events.length === 0) break;
      assert(step < MAX_STEPS, 'the calls did not settle');
      await scheduler.step(events).catch((error) => {
        if (!(error instanceof Blocked)) throw error;
        scheduler.note('blocked');
      });
      if (this.#errors.length > 0) throw this.#errors[0];
    }

    for (const { request } of await database.query('delete from payments returning request')) {
      this.#world.requests[request].isApplied = true;
    }
    const rows = await database.query(
      `select run_id || '#' || seq as id, state from durable_ptc._calls where run_id = any($1) order by 1`,
      [this.#runs.map(({ id }) => id)],
    );
    scheduler.trace.push(...rows.map(({ id, state }) => `${id} ended (${state})`));
    assert(!rows.some(({ state }) => state === 'open'), 'the calls did not settle');
    this.#world.check(rows.map(({ id, state }) => ({ call: this.#calls.find((call) => call.id === id), state })));
  }

  async #createRuns() {
    const { pick } = this.scheduler;
    const invoices = pick([['INV-7'], ['INV-7'], ['INV-7', 'inv 007'], Object.keys(SPELLINGS)]);
    const amounts = pick([[10], [10], [5000], [10, 20], [10, 5000]]);
    const notes = pick([['a'], ['a', 'b']]);
    for (const [index, name] of [...pick(['a', 'ab', 'ab', 'ab', 'abc'])].entries()) {
      const run = { id: `${this.seed}${name}`, status: 'running', retries: 0 };
      const calls = pick([[1], [1], [1, 2]]).map((seq) => {
        // Each seed has its own account, so that its writes resemble none of another seed's.
        const input = { account: this.seed, invoice: pick(invoices), amount: pick(amounts), note: pick(notes) };
        const digest = callDigest({ tool: 'pay', input });
        this.#calls.push({ id: `${run.id}#${seq}`, run, runId: run.id, seq, input, digest, status: 'ready' });
        this.scheduler.trace.push(`${run.id}#${seq} is ${this.#tool.effect} ${JSON.stringify(input)}`);
        return { seq, block: seq, useId: 'use', cell: 'cell', tool: 'pay', input, digest };
      });
      this.#runs.push(run);
      await this.database.query(
        `insert into durable_ptc._runs (id, job, input, dry_run, task_queue, as_of, contracts)
         values ($1, 'job', '{}', false, 'queue', $2, '{"pay": "contract"}')`,
        [run.id, new Date(Date.UTC(2026, 0, 1 + index))],
      );
      await appendEntry(this.database, { runId: run.id, n: 1, body: {}, position: { seq: calls.length }, calls });
    }
  }

  /** Lists what can happen next. It is empty once every call has settled and every worker is idle. */
  #listEvents() {
    const pending = [...this.scheduler.events];
    const events = pending.filter(({ isFault }) => !isFault);
    const add = (name, weight, happen) => events.push({ name, weight, happen });
    const callsThatAre = (...statuses) => this.#calls.filter(({ status }) => statuses.includes(status));
    const passTime = () => this.#passTime(callsThatAre('paused'));

    for (const call of callsThatAre('ready')) {
      if (call.run.status === 'running') add(`start ${call.id}`, 0.5, () => this.#startWorker(call));
    }
    for (const call of callsThatAre('waiting')) add(`look at ${call.id}`, 0.2, () => this.#attendTo(call));
    for (const run of this.#runs) {
      const isIdle = !callsThatAre('running').some((call) => call.run === run);
      if (run.status === 'stopping' && isIdle) add(`end ${run.id}`, 0.5, () => this.#endRun(run));
      if (run.status === 'cancelled') add(`retry ${run.id}`, 0.2, () => this.#retryRun(run));
    }
    if (callsThatAre('paused').length > 0) add('time passes', 0.2, passTime);
    if (!this.#hasFaults || events.length === 0) return events;

    add('time passes', 0.08, passTime);
    for (const worker of new Set(pending.flatMap(({ worker }) => worker ?? []))) {
      add(`crash ${worker.name}`, this.#rates.crash, () => this.#crash(worker));
      // A worker that stands still while the others go on acts later on what it read long before.
      const isFrozen = worker.speed === FROZEN;
      const toggle = () => Object.assign(worker, { speed: isFrozen ? 1 : FROZEN });
      add(`${isFrozen ? 'thaw' : 'freeze'} ${worker.name}`, isFrozen ? 0.02 : this.#rates.freeze, toggle);
    }
    // Temporal starts another attempt if a worker stops answering, and a run that wakes looks at all its open calls.
    for (const call of callsThatAre('running', 'waiting')) {
      add(`start again ${call.id}`, this.#rates.restart, () => this.#startWorker(call));
    }
    for (const run of this.#runs) {
      if (run.status === 'running') add(`cancel ${run.id}`, this.#rates.cancel, () => this.#cancelRun(run));
    }
    return [...events, ...pending.filter(({ isFault }) => isFault)];
  }

  #startWorker(call) {
    const { scheduler } = this;
    const worker = {
      name: `worker ${++this.#workerCount} of ${call.id}`,
      call,
      speed: 1,
      knownDecisions: [...this.#world.decisions],
    };
    const context = {
      config: { taskQueue: 'queue', jobs: [{ name: 'job', tools: [this.#tool] }] },
      journal: this.database.createJournal(scheduler, worker, () => this.#hasFaults && scheduler.chance(0.04)),
      tools: { find: () => ({ tool: this.#tool, contract: 'contract' }) },
      throttle: { acquire: async () => new Permit() },
      runInputs: { createKeyContext: async ({ runId, job, asOf }) => ({ runId, job, asOf, input: {} }) },
      attempt: 1,
      signal: new AbortController().signal,
      wakeRun: async () => {},
      log: { debug: ignore, info: ignore, warn: ignore },
      metrics: { count: ignore, time: ignore },
    };
    Object.assign(call, { status: 'running', worker });
    const end = (status) => call.worker === worker && Object.assign(call, { status, worker: undefined });
    scheduler
      .spawn(worker, () => runCalls(context, call.runId, [call.seq]))
      .then((report) => end({ waiting: 'waiting', stopped: 'paused', throttled: 'paused' }[report] ?? 'settled'))
      .catch((error) =>
        error instanceof RetryableError || error instanceof ServiceError ? end('ready') : this.#errors.push(error),
      );
  }

  async #crash(worker) {
    this.scheduler.kill(worker);
    if (worker.call.worker === worker) Object.assign(worker.call, { status: 'ready', worker: undefined });
    await this.database.endTransaction(worker, 'rollback');
  }

  async #passTime(pausedCalls) {
    this.scheduler.now += LEASE_MS;
    await this.database.passTime();
    for (const call of pausedCalls) call.status = 'ready';
  }

  /** The tool. Its request belongs to no worker, so it can still take effect after a crash or a timeout. */
  async #pay(db) {
    const { scheduler } = this;
    const { worker } = scheduler;
    let request;
    try {
      request = this.#world.addRequest(worker.call, worker.knownDecisions);
    } catch (error) {
      this.#errors.push(error);
    }
    if (db) await db.query('insert into payments values ($1)', [this.#world.requests.indexOf(request)]);

    return new Promise((resolve, reject) => {
      const happen = () => {
        const faults = ['declined', 'retry later', 'request lost', 'response lost', 'response lost'];
        const fate = this.#hasFaults && scheduler.chance(0.6) ? scheduler.pick(faults) : 'paid';
        scheduler.note(fate);
        Object.assign(request, { isInFlight: false, isApplied: !db && ['paid', 'response lost'].includes(fate) });
        const error =
          { declined: new ToolError('No funds.'), 'retry later': new RetryLater() }[fate] ?? new Error(fate);
        scheduler.add({ name: 'response', worker, happen: () => (fate === 'paid' ? resolve('paid') : reject(error)) });
      };
      const weight = scheduler.pick([0.1, 1, 1]);
      scheduler.add({ name: `the bank gets the request of ${worker.name}`, worker: undefined, weight, happen });
    });
  }

  #lookUp = ({ invoice }) =>
    new Promise((resolve) => {
      const happen = () => {
        const found = this.#world.findPayment(invoice) && 'paid';
        this.scheduler.note(found ? 'found' : 'not found');
        resolve(found);
      };
      this.scheduler.add({ name: 'lookUp', happen });
    });

  /** A call that no longer waits is started again. Otherwise a person decides, and tells the truth about the bank. */
  async #attendTo(call) {
    const { database, scheduler } = this;
    const waiting = (await readWaiting(database, call.runId)).find(({ seq }) => seq === call.seq);
    if (!waiting) {
      call.status = 'ready';
    } else if (waiting.reason !== 'in_doubt') {
      const verdict = scheduler.pick(['approved', 'approved', 'rejected']);
      assert(await recordApproval(database, call, { verdict, by: 'person' }), `${call.id} could not be decided`);
      this.#world.decisions.push({ call, verdict, reason: waiting.reason });
      scheduler.note(`${waiting.reason} ${verdict}`);
    } else {
      const isDone = !!this.#world.findPayment(call.input.invoice);
      // Nobody can truthfully say that a payment was not made while its request is still on the way.
      if (!isDone && this.#world.isInFlight(call.input.invoice)) return;
      await recordResolution(database, call, isDone ? { state: 'succeeded', result: 'paid' } : undefined, {
        by: 'person',
      });
      scheduler.note(isDone ? 'resolved as done' : 'resolved as not done');
    }
  }

  async #cancelRun(run) {
    await stopRun(this.database, run.id, { status: 'cancelled', error: null });
    run.status = 'stopping';
  }

  async #endRun(run) {
    await markOpenEffectsInDoubt(this.database, run.id);
    await endRun(this.database, run.id, run.retries, { status: 'cancelled', text: null, error: null });
    run.status = 'cancelled';
  }

  async #retryRun(run) {
    await reopenRuns(this.database, [run.id]);
    Object.assign(run, { status: 'running', retries: run.retries + 1 });
  }
}
