// The invoices that the job pays, and the answer that each run must return.

import { seededInt } from '../examples/random.js';

const WRITE_TOOLS = ['reserve', 'pay', 'book'] as const;

/** Each pair of accounts shares one invoice, so that two runs race for the same ledger keys. */
export function listInvoices(account: number): string[] {
  return [`${account}a`, `${account}b`, `${account}c`, `shared-${Math.floor(account / 2)}`];
}

export const getAmount = (invoice: string) => seededInt(100, 999_999, invoice);

export const expectedReceipt = (tool: string, invoice: string) => `${tool} ${invoice} ${getAmount(invoice)}`;

export function expectedAnswer(account: number): { total: number; receipts: string[] } {
  const invoices = listInvoices(account);
  return {
    total: invoices.reduce((sum, invoice) => sum + getAmount(invoice), 0),
    receipts: invoices.flatMap((invoice) => WRITE_TOOLS.map((tool) => expectedReceipt(tool, invoice))),
  };
}
