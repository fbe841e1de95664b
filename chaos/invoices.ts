// What there is to pay, and so what every run must answer.

import { draw } from '../examples/random.js';

const WRITES = ['reserve', 'pay', 'book'] as const;

/** Accounts come in pairs that share an invoice, so two runs race for its keys. */
export function invoicesOf(account: number): string[] {
  return [`${account}a`, `${account}b`, `${account}c`, `shared-${Math.floor(account / 2)}`];
}

export const amountOf = (invoice: string) => draw(100, 999_999, invoice);

export const receiptOf = (write: string, invoice: string) => `${write} ${invoice} ${amountOf(invoice)}`;

export function faultFreeAnswer(account: number): { total: number; receipts: string[] } {
  const invoices = invoicesOf(account);
  return {
    total: invoices.reduce((sum, invoice) => sum + amountOf(invoice), 0),
    receipts: invoices.flatMap((invoice) => WRITES.map((write) => receiptOf(write, invoice))),
  };
}
