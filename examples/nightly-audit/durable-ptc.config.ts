import { defineConfig, defineJob, defineTool } from 'durable-ptc';
import { z } from 'zod';
import { execution, offlineClient, scriptFromFile } from '../offline.js';
import { calculateDeposit, listCashSales, shops } from './data.js';

const ShopDay = z.object({ shop: z.string(), day: z.iso.date() });

const getCashSales = defineTool({
  name: 'get_cash_sales',
  description: "The amount of each of a shop's cash sales on one day, in pence.",
  input: ShopDay,
  output: z.array(z.int()),
  effect: 'read',
  run: ({ shop, day }) => listCashSales(shop, day),
});

const getDeposit = defineTool({
  name: 'get_deposit',
  description: 'What a shop paid into the bank for one day, in pence.',
  input: ShopDay,
  output: z.int(),
  effect: 'read',
  run: ({ shop, day }) => calculateDeposit(shop, day),
});

export const job = defineJob({
  name: 'nightly-audit',
  model: 'claude-opus-5-5',
  input: ShopDay,
  prompt: ({ shop, day }) => `Did the shop in ${shop} bank all the cash that it took on ${day}?`,
  tools: [getCashSales, getDeposit],
  output: z.object({ sales: z.int(), shortfall: z.int() }),
  schedule: {
    cron: '0 4 * * *',
    timezone: 'Europe/London',
    // Use `asOf`, not the current time, so that a late or backfilled firing audits the day before it was due.
    items({ asOf }) {
      const day = new Date(asOf.getTime() - 86_400_000).toISOString().slice(0, 10);
      return shops.map((shop) => ({ shop, day }));
    },
    maxCostUsd: 5,
  },
  execution,
});

export const script = scriptFromFile(new URL('script.py', import.meta.url), /in (?<shop>\w+) bank.* on (?<day>[\d-]+)/);

export default defineConfig({ jobs: [job], anthropic: offlineClient({ job, script }) });
