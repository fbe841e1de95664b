import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { getAmount, listInvoices } from './invoices.js';
import type { Operation } from './job.js';

interface BankRequest {
  operation: Operation;
  account: number;
  invoice: string;
  amount: number;
  idempotencyKey: string;
  workerPid: number;
}

/** What the bank does once it has processed a request: respond, drop the connection, or never respond. */
type ResponseMode = 'respond' | 'drop' | 'hang';

type RequestListener = (request: BankRequest) => void;

/** The external system that the tools call. It runs outside the workers, and no fault affects its records. */
export class Bank {
  /** A receipt for each reservation and payment that was made. */
  readonly effects: string[] = [];
  readonly #seenKeys = new Set<string>();
  readonly #interceptors = new Set<{ operation: Operation; mode: ResponseMode; listener: RequestListener }>();
  readonly #server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const request = (await json(incoming).catch(() => undefined)) as BankRequest | undefined;
    if (!request) return;
    const responseBody = this.#process(request);
    const interceptor = [...this.#interceptors].find(({ operation }) => operation === request.operation);
    if (interceptor && this.#interceptors.delete(interceptor)) interceptor.listener(request);
    const mode = interceptor?.mode ?? 'respond';
    if (mode === 'respond') outgoing.end(responseBody);
    if (mode === 'drop') outgoing.destroy();
  });

  /** Starts the server and returns its URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Waits for an operation's next request. The bank processes it, calls `beforeResponse`, then applies `mode`. */
  nextRequest(operation: Operation, mode: ResponseMode = 'respond', beforeResponse?: RequestListener) {
    return new Promise<BankRequest>((resolve) => {
      const listener = (request: BankRequest) => {
        beforeResponse?.(request);
        resolve(request);
      };
      this.#interceptors.add({ operation, mode, listener });
    });
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #process({ operation, account, invoice, amount, idempotencyKey }: BankRequest): string {
    if (operation === 'list') return JSON.stringify(listInvoices(account));
    if (operation === 'get_amount') return String(getAmount(invoice));
    const receipt = `${operation} ${invoice} ${amount}`;
    const isNewReservation = operation === 'reserve' && !this.#seenKeys.has(idempotencyKey);
    if (operation === 'pay' || isNewReservation) this.effects.push(receipt);
    this.#seenKeys.add(idempotencyKey);
    return receipt;
  }
}
