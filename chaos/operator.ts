import { setTimeout as sleep } from 'node:timers/promises';
import { type Run, ServiceError, UsageError, type WaitingCall } from 'durable-ptc';
import { hasEnded } from '../dist/definitions/run.js';
import { receiptOf } from './invoices.js';
import type { World } from './world.js';

const LOOK_MS = 500;

/** The person who starts runs and resolves their doubts, through the public client and the bank's statement alone. */
export class Operator {
  readonly resolved = { done: 0, notDone: 0 };
  /** Runs that gave up after three recoveries in a row with no new call, as a storm can make them. */
  retried = 0;
  /** A frozen worker may still send its payment, so nobody can say meanwhile that it was not sent. */
  frozenWorkers = 0;

  constructor(readonly world: World) {}

  /** Sees an account's run through. Gives nothing if `signal` aborts first. */
  async settle(account: number, signal: AbortSignal): Promise<Run | undefined> {
    const { client } = this.world;
    const id = `account-${account}`;
    let started = false;
    while (!signal.aborted) {
      try {
        if (!started) await client.start('payments', { account }, { id });
        started = true;
        const run = await client.status(id);
        if (run.error?.includes('recoveries in a row')) await client.retry(id).then(() => this.retried++);
        else if (hasEnded(run.status)) return run;
        for (const call of run.waiting) await this.#resolve(call);
      } catch (error) {
        if (!(error instanceof ServiceError)) throw error;
      }
      await sleep(LOOK_MS);
    }
    return undefined;
  }

  async #resolve({ call, tool, input }: WaitingCall): Promise<void> {
    const { bank, client } = this.world;
    const receipt = receiptOf(tool, (input as { invoice: string }).invoice);
    const done = bank.effects.includes(receipt);
    if (!done && this.frozenWorkers > 0) return;
    try {
      const decided = await client.resolve(call, done ? { done: receipt } : { notDone: true });
      this.resolved[done ? 'done' : 'notDone'] += decided.length;
    } catch (error) {
      // A late result, or a decision in the other run that shares the invoice, has ended the doubt since we looked.
      if (!(error instanceof UsageError && /not in doubt|decided already/.test(error.message))) throw error;
    }
  }
}
