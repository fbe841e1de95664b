import { setTimeout as sleep } from 'node:timers/promises';
import { type Run, ServiceError, UsageError, type WaitingCall } from 'durable-ptc';
import { hasEnded } from '../dist/definitions/run.js';
import { expectedReceipt } from './invoices.js';
import type { Testbed } from './testbed.js';

const POLL_INTERVAL_MS = 500;

/** Simulates a person who starts runs and resolves calls in doubt, using the public client and the bank's records. */
export class Operator {
  readonly resolved = { done: 0, notDone: 0 };
  /** How often a run was retried. Frequent faults can fail a run, with three recoveries in a row without progress. */
  retried = 0;
  /** A frozen worker may still send its payment, so no call is resolved as not done while this is above zero. */
  frozenWorkers = 0;

  constructor(readonly testbed: Testbed) {}

  /** Starts an account's run and returns it once it has ended. Returns undefined if `signal` aborts first. */
  async runToEnd(account: number, signal: AbortSignal): Promise<Run | undefined> {
    const { client } = this.testbed;
    const id = `account-${account}`;
    let started = false;
    while (!signal.aborted) {
      try {
        if (!started) await client.start('payments', { account }, { id });
        started = true;
        const run = await client.status(id);
        if (run.error?.includes('recoveries in a row')) await client.retry(id).then(() => this.retried++);
        else if (hasEnded(run.status)) return run;
        for (const call of run.waiting) await this.#resolveInDoubt(call);
      } catch (error) {
        if (!(error instanceof ServiceError)) throw error;
      }
      await sleep(POLL_INTERVAL_MS);
    }
    return undefined;
  }

  async #resolveInDoubt({ call, tool, input }: WaitingCall): Promise<void> {
    const { bank, client } = this.testbed;
    const receipt = expectedReceipt(tool, (input as { invoice: string }).invoice);
    const done = bank.effects.includes(receipt);
    if (!done && this.frozenWorkers > 0) return;
    try {
      const decided = await client.resolve(call, done ? { done: receipt } : { notDone: true });
      this.resolved[done ? 'done' : 'notDone'] += decided.length;
    } catch (error) {
      // Since the last poll, a late result or another run that pays the same invoice may have resolved the call.
      if (!(error instanceof UsageError && /not in doubt|decided already/.test(error.message))) throw error;
    }
  }
}
