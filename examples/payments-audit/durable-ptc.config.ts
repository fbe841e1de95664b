import { defineConfig, defineJob, defineTool } from 'durable-ptc';
import { z } from 'zod';
import { execution, offlineClient, scriptFromFile } from '../offline.js';
import { samplePayments } from './data.js';
import { Payment, readPayments } from './payments.js';

const folder = process.env.PAYMENTS_FOLDER;
const payments = folder ? await readPayments(folder) : samplePayments;
export const suppliers = [...new Set(payments.map(({ supplier }) => supplier))];

export const listSuppliers = defineTool({
  name: 'list_suppliers',
  description: 'Every spelling of a supplier that occurs in the payments.',
  input: z.object({}),
  output: z.array(z.string()),
  effect: 'read',
  run: () => suppliers,
});

export const getPayments = defineTool({
  name: 'get_payments',
  description: 'The payments to a supplier, under exactly this spelling.',
  input: z.object({ supplier: z.string() }),
  output: z.array(Payment),
  effect: 'read',
  run: ({ supplier }) => payments.filter((payment) => payment.supplier === supplier),
});

const Money = z.string().describe('An exact decimal, such as "110000.00".');
const Finding = z.object({
  supplier: z.string(),
  date: z.iso.date(),
  amount: Money,
  transactions: z.array(z.string()),
});

export const job = defineJob({
  name: 'payments-audit',
  model: 'claude-opus-5-5',
  prompt: 'Audit all supplier payments. Spellings that differ only in case or extra spaces are one supplier.',
  tools: [listSuppliers, getPayments],
  output: z.object({
    payments: z.int(),
    paymentsByMonth: z.record(z.string().describe('YYYY-MM'), z.int()),
    total: Money,
    spellings: z.int(),
    suppliers: z.int(),
    largestSupplier: z.object({ name: z.string(), total: Money }),
    listedTwice: z.array(Finding).describe('Rows that are the same in every field.'),
    possiblyPaidTwice: z.array(Finding).describe('The same supplier, day and amount under different transactions.'),
  }),
  execution,
});

export const script = scriptFromFile(new URL('script.py', import.meta.url));

export default defineConfig({ jobs: [job], anthropic: offlineClient({ job, script }) });
