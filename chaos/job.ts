// The payment job. Its tools do nothing to protect themselves: a call that is made twice shows at the bank.

import { defineConfig, defineJob, defineTool, type ToolContext } from 'durable-ptc';
import { z } from 'zod';

export type Operation = 'list' | 'look' | 'reserve' | 'pay' | 'book';

async function bank(operation: Operation, input: object, { signal, idempotencyKey }: ToolContext) {
  const body = JSON.stringify({ operation, ...input, idempotencyKey, worker: process.pid });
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
    run: (input, context) => bank('list', input, context),
  }),
  defineTool({
    name: 'look',
    description: 'The amount of an invoice.',
    input: z.object({ invoice: z.string() }),
    effect: 'read',
    run: (input, context) => bank('look', input, context),
  }),
  defineTool({
    name: 'reserve',
    description: 'Sets money aside. The bank knows a repeat by its idempotency key.',
    input: Payment,
    effect: 'idempotent',
    key,
    run: (input, context) => bank('reserve', input, context),
  }),
  defineTool({
    name: 'pay',
    description: 'Sends money, as often as it is asked to.',
    input: Payment,
    effect: 'once',
    key,
    run: (input, context) => bank('pay', input, context),
  }),
  defineTool({
    name: 'book',
    description: 'Enters a payment in the books.',
    input: Payment,
    effect: 'transactional',
    key,
    async run(input, context) {
      await context.db.query('insert into books values ($1, $2)', [input.invoice, input.amount]);
      // The bank only takes note. This lets a fault strike while the transaction is open.
      return bank('book', input, context);
    },
  }),
];

export interface Variant {
  execution: 'hosted' | 'local';
  callWindow: string;
}

export function paymentsConfig({ execution, callWindow }: Variant) {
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
