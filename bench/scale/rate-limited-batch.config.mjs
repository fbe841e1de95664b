import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { defineConfig, defineJob, defineTool } from '../../dist/index.js';

/** All processes on a machine share this clock, so times from different workers can be compared. */
const now = () => Number(process.hrtime.bigint()) / 1e6;

/** Defines a tool that logs when each of its calls starts and ends. */
const defineLoggingTool = (name, ms, limits) =>
  defineTool({
    name,
    description: 'Looks something up.',
    input: z.object({ n: z.number() }),
    effect: 'read',
    ...limits,
    async run({ n }) {
      const start = now();
      await sleep(ms);
      appendFileSync(process.env.CALL_LOG, `${JSON.stringify({ name, pid: process.pid, start, end: now() })}\n`);
      return n;
    },
  });

export const concurrencyLimited = defineLoggingTool('concurrency_limited', 100, { concurrency: 2 });
export const rateLimited = defineLoggingTool('rate_limited', 0, { ratePerSecond: 5 });
const tools = [concurrencyLimited, rateLimited];

export default defineConfig({
  jobs: [defineJob({ name: 'limited', model: 'claude-opus-5-5', prompt: 'Look things up.', tools })],
});
