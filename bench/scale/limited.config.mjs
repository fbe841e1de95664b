import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { defineConfig, defineJob, defineTool } from '../../dist/index.js';

/** All of a machine's processes share this clock. */
const now = () => Number(process.hrtime.bigint()) / 1e6;

/** A tool that notes when each of its calls starts and ends. */
const timed = (name, ms, limits) =>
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

const tools = [timed('narrow', 100, { concurrency: 2 }), timed('slow', 0, { ratePerSecond: 5 })];

export default defineConfig({
  jobs: [defineJob({ name: 'limited', model: 'claude-opus-5-5', prompt: 'Look things up.', tools })],
});
