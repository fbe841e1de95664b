// The payment job. Its tools have no protection against repeats, so the bank sees any call that is made twice.

import { defineConfig, defineJob, defineTool, type ToolContext } from 'durable-ptc';
import { z } from 'zod';

export type Operation = 'list' | 'get_amount' | 'reserve' | 'pay' | 'book';

async function callBank(operation: Operation, input: object, { signal, idempotencyKey }: ToolContext) {
  const body = JSON.stringify({ operation, ...input, idempotencyKey, workerPid: process.pid });
  const response = await fetch(String(process.env.CHAOS_BANK), { method: 'POST', body, signal });
  return response.text();
}

const Payment = z.object({ invoice: z.string(), amount: z.int() });
const key = ({ invoice }: { invoice: string }) => invoice;

const tools = [
  defineTool({
    name: 'list_invoices',
    description: "The ids of an account's invoices.",
    input: z.object({ account: z.int() }),
    effect: 'read',
    run: (input, context) => callBank('list', input, context),
  }),
  defineTool({
    name: 'get_amount',
    description: 'The amount of an invoice.',
    input: z.object({ invoice: z.string() }),
    effect: 'read',
    run: (input, context) => callBank('get_amount', input, context),
  }),
  defineTool({
    name: 'reserve',
    description: 'Sets money aside. The bank ignores a repeat that has the same idempotency key.',
    input: Payment,
    effect: 'idempotent',
    key,
    run: (input, context) => callBank('reserve', input, context),
  }),
  defineTool({
    name: 'pay',
    description: 'Sends money. Every call makes a new payment.',
    input: Payment,
    effect: 'once',
    key,
    run: (input, context) => callBank('pay', input, context),
  }),
  defineTool({
    name: 'book',
    description: 'Enters a payment in the books.',
    input: Payment,
    effect: 'transactional',
    key,
    async run(input, context) {
      await context.db.query('insert into books values ($1, $2)', [input.invoice, input.amount]);
      // The bank records nothing for this request. It exists so that a fault can happen while the transaction is open.
      return callBank('book', input, context);
    },
  }),
];

export interface JobSettings {
  execution: 'hosted' | 'local';
  callWindow: string;
}

export function createPaymentsConfig({ execution, callWindow }: JobSettings) {
  const job = defineJob({
    name: 'payments',
    model: 'claude-opus-5-5',
    input: z.object({ account: z.int() }),
    prompt: ({ account }) => `Settle the invoices of account ${account}.`,
    tools,
    output: z.object({ total: z.int(), receipts: z.array(z.string()) }),
    execution,
  });
  return defineConfig({ jobs: [job], callWindow });
}
