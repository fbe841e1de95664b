import { fileURLToPath } from 'node:url';
import { defineConfig, defineJob, defineTool, ToolError } from 'durable-ptc';
import { z } from 'zod';
import { execution, offlineClient, scriptFromFile } from '../offline.js';
import { invoices, orders, transfers } from './data.js';

const Payment = z.object({ invoice: z.string(), amount: z.int() });
const Receipt = z.object({ reference: z.string() });

const listInvoices = defineTool({
  name: 'list_invoices',
  description: 'The unpaid invoices, in dollars.',
  input: z.object({}),
  output: z.array(Payment.extend({ order: z.string() })),
  effect: 'read',
  run: () => invoices,
});

const getOrder = defineTool({
  name: 'get_order',
  description: 'The amount of a purchase order, in dollars.',
  input: z.object({ order: z.string() }),
  output: z.int(),
  effect: 'read',
  run({ order }) {
    const amount = orders.get(order);
    if (amount === undefined) throw new ToolError(`There is no order ${order}.`);
    return amount;
  },
});

const transfer = defineTool({
  name: 'transfer',
  description: 'Pays an invoice.',
  input: Payment,
  output: Receipt,
  effect: 'once',
  key: ({ invoice }) => invoice,
  run(payment) {
    transfers.push(payment);
    return { reference: `TRANSFER-${payment.invoice}` };
  },
});

const audit = defineJob({
  name: 'audit',
  model: 'claude-opus-5-5',
  prompt: 'Check each unpaid invoice against its order. Only one for exactly the ordered amount is payable.',
  tools: [listInvoices, getOrder],
  output: z.object({ payable: z.array(Payment), disputed: z.array(Payment) }),
  execution,
});

const pay = defineJob({
  name: 'pay',
  model: 'claude-opus-5-5',
  input: Payment,
  prompt: ({ invoice, amount }) => `Pay ${amount} dollars for ${invoice}.`,
  tools: [transfer],
  output: Receipt,
  execution,
});

const resolveUrl = (file: string) => new URL(file, import.meta.url);

export default defineConfig({
  jobs: [audit, pay],
  workflowsPath: fileURLToPath(resolveUrl('workflows.ts')),
  anthropic: offlineClient(
    { job: audit, script: scriptFromFile(resolveUrl('audit.py')) },
    { job: pay, script: scriptFromFile(resolveUrl('pay.py'), /Pay (?<amount>\d+) dollars for (?<invoice>[\w-]+)/) },
  ),
});
