import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { amountOf, invoicesOf } from './invoices.js';
import type { Operation } from './job.js';

export interface Request {
  operation: Operation;
  account: number;
  invoice: string;
  amount: number;
  idempotencyKey: string;
  /** The process that sent it. */
  worker: number;
}

/** What becomes of the response, once the bank has acted on a request. */
type Fate = 'answer' | 'drop' | 'withhold';

interface Ambush {
  operation: Operation;
  spring(request: Request): Fate;
}

/** The receiving end. It lives outside the workers and the journal, and no fault touches its records. */
export class Bank {
  /** A receipt for each reservation and payment that was made. */
  readonly effects: string[] = [];
  readonly #keys = new Set<string>();
  readonly #ambushes = new Set<Ambush>();
  readonly #server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const request = (await json(incoming).catch(() => undefined)) as Request | undefined;
    if (!request) return;
    const answer = this.#act(request);
    const ambush = [...this.#ambushes].find(({ operation }) => operation === request.operation);
    const fate = ambush && this.#ambushes.delete(ambush) ? ambush.spring(request) : 'answer';
    if (fate === 'answer') outgoing.end(answer);
    if (fate === 'drop') outgoing.destroy();
  });

  async open(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Waits for the next request of a kind. `strike` comes after the bank has acted, and before it responds. */
  next(operation: Operation, fate: Fate = 'answer', strike?: (request: Request) => void): Promise<Request> {
    return new Promise((resolve) => {
      const spring = (request: Request) => {
        strike?.(request);
        resolve(request);
        return fate;
      };
      this.#ambushes.add({ operation, spring });
    });
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #act({ operation, account, invoice, amount, idempotencyKey }: Request): string {
    if (operation === 'list') return JSON.stringify(invoicesOf(account));
    if (operation === 'look') return String(amountOf(invoice));
    const receipt = `${operation} ${invoice} ${amount}`;
    if (operation === 'pay' || (operation === 'reserve' && !this.#keys.has(idempotencyKey))) this.effects.push(receipt);
    this.#keys.add(idempotencyKey);
    return receipt;
  }
}
