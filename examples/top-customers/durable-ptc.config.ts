import { defineConfig, defineJob, sqlTool } from 'durable-ptc';
import { z } from 'zod';
import { execution, offlineClient, scriptFromFile } from '../offline.js';
import { startSampleDatabase } from './data.js';

const queryDatabase = sqlTool({
  connectionString: process.env.SALES_DATABASE_URL ?? (await startSampleDatabase()),
  description: 'Sales. A region is a billing country.',
  tables: ['invoice'],
});

const Money = z.string().describe('An exact decimal, such as "49.60".');

export const job = defineJob({
  name: 'top-customers',
  model: 'claude-opus-5-5',
  input: z.object({ count: z.int().positive().default(5) }),
  prompt: ({ count }) => `Find the top ${count} customers by revenue, and the region with the most revenue.`,
  tools: [queryDatabase],
  output: z.object({
    topCustomers: z.array(z.object({ customer: z.int(), revenue: Money })),
    bestRegion: z.object({ region: z.string(), revenue: Money }),
  }),
  execution,
});

export const script = scriptFromFile(new URL('script.py', import.meta.url), /top (?<count>\d+)/);

export default defineConfig({ jobs: [job], anthropic: offlineClient({ job, script }) });
