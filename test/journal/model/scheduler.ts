// Runs the real code of several workers one step at a time. Whatever a worker waits for becomes an event, and a seeded
// random choice decides which event happens next. Nothing depends on real time, so a seed always gives the same order.

import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';

const currentWorker = new AsyncLocalStorage<any>();

export class Scheduler {
  /** What has happened so far, one line for each event. */
  readonly trace: string[] = [];
  /** Each has a `name`, a `weight`, a function `happen`, and perhaps a `worker` and the flag `isFault`. */
  readonly events = new Set<any>();
  /** The workers' clock, in milliseconds. */
  now = 0;
  /** Until this is set, some workers and statements are much slower than others. */
  isFair = false;
  #state: number;
  readonly #speeds = new Map<string, number>();

  constructor(seed: number) {
    this.#state = createHash('sha256').update(String(seed)).digest().readUInt32LE() || 1;
  }

  /** Returns a number from 0 up to 1, from a xorshift generator. */
  random(): number {
    for (const shift of [13, -17, 5]) this.#state ^= shift > 0 ? this.#state << shift : this.#state >>> -shift;
    return (this.#state >>> 0) / 2 ** 32;
  }

  chance = (probability: number) => this.random() < probability;
  pick = (choices) => choices[Math.floor(this.random() * choices.length)];

  /** Runs `work` as a worker, whose timers and clock belong to this scheduler. */
  spawn(worker, work) {
    return currentWorker.run(Object.assign(worker, { scheduler: this }), work);
  }

  get worker() {
    return currentWorker.getStore();
  }

  /** Adds an event for the current worker. It is removed before it happens. */
  add(event) {
    const added = { worker: this.worker, weight: 1, ...event };
    if (!added.worker?.killed) this.events.add(added);
    return added;
  }

  kill(worker) {
    worker.killed = true;
    for (const event of this.events) if (event.worker === worker) this.events.delete(event);
  }

  /** Makes one of the events happen, and returns once every worker is waiting again. */
  async step(events) {
    const weightOf = ({ name, weight, worker }) =>
      worker && !this.isFair ? weight * worker.speed * this.#speedOf(name) : weight;
    let rest = this.random() * events.reduce((sum, event) => sum + weightOf(event), 0);
    const event = events.find((each) => {
      rest -= weightOf(each);
      return rest <= 0;
    });
    this.events.delete(event);
    this.trace.push(event.worker ? `${event.worker.name}: ${event.name}` : event.name);
    await event.happen();
    // `groupQueries` waits for one turn of the event loop before it sends a statement.
    await timers.setImmediate();
    await timers.setImmediate();
  }

  /** Adds a detail to the latest line of the trace. */
  note(detail: string) {
    this.trace[this.trace.length - 1] += ` (${detail})`;
  }

  /** In each seed some kinds of statement are slow, so that several workers are about to send them at the same time. */
  #speedOf(name: string): number {
    if (!this.#speeds.has(name)) this.#speeds.set(name, this.pick([1, 1, 0.03]));
    return this.#speeds.get(name);
  }
}

/** Turns the timers of simulated workers into events. Other code keeps the real ones. Returns a function that undoes it. */
export function simulateTimers() {
  const restorers = [];
  function replace(owner, name, simulated) {
    const real = owner[name];
    owner[name] = (...args) => {
      const worker = currentWorker.getStore();
      return worker ? simulated(worker.scheduler, ...args) : real.apply(owner, args);
    };
    restorers.push(() => Object.assign(owner, { [name]: real }));
  }
  function addTimer(scheduler, callback, { repeats = false, ...fields }) {
    const { worker } = scheduler;
    const happen = () => {
      if (repeats) scheduler.events.add(timer);
      scheduler.spawn(worker, callback);
    };
    const timer = scheduler.add({ ...fields, happen, unref: () => timer });
    return timer;
  }

  const rare = { weight: 0.1, isFault: true };
  replace(globalThis, 'setTimeout', (scheduler, callback) =>
    addTimer(scheduler, callback, { name: 'timeout', ...rare }),
  );
  replace(globalThis, 'setInterval', (scheduler, callback) =>
    addTimer(scheduler, callback, { name: 'renew the lease', repeats: true, ...rare }),
  );
  replace(timers, 'setTimeout', (scheduler, _ms, _value, options) => {
    const fields =
      options?.ref === false ? { name: 'end of the grace period', ...rare } : { name: 'wake', weight: 0.2 };
    return new Promise((resolve) => addTimer(scheduler, resolve, fields));
  });
  for (const name of ['clearTimeout', 'clearInterval']) {
    replace(globalThis, name, (scheduler, timer) => scheduler.events.delete(timer));
  }
  replace(performance, 'now', (scheduler) => scheduler.now);
  syncBuiltinESMExports();

  return () => {
    for (const restore of restorers) restore();
    syncBuiltinESMExports();
  };
}
