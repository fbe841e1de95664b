import { setTimeout as sleep } from 'node:timers/promises';
import { defineConfig, defineJob, defineTool } from 'durable-ptc';
import { startHarness } from 'durable-ptc/testing';
import { z } from 'zod';
import type { JobSettings } from './job.js';

const code = `
rate = await quick({})
await submit_result({"answer": int(rate) * int(await slow({}))})`;

/** Runs a six-minute tool with the real timeouts. Returns true if the run completes and each tool ran once. */
export async function testRealWindow(execution: JobSettings['execution']): Promise<boolean> {
  const callCounts = { quick: 0, slow: 0 };
  const countingTool = (name: keyof typeof callCounts, ms: number, value: number) => ({
    name,
    description: 'A number.',
    input: z.object({}),
    effect: 'read' as const,
    run() {
      callCounts[name]++;
      return sleep(ms, value);
    },
  });
  const job = defineJob({
    name: 'slow',
    model: 'claude-opus-5-5',
    prompt: 'Multiply the two numbers.',
    tools: [
      defineTool(countingTool('quick', 0, 6)),
      defineTool({ ...countingTool('slow', 360_000, 7), longRunning: true, timeout: '10m' }),
    ],
    output: z.object({ answer: z.int() }),
    execution,
  });

  const { client, api, close } = await startHarness(defineConfig({ jobs: [job] }), { model: [{ code }] });
  console.error('This takes six minutes.');
  const startedAt = performance.now();
  const run = await client.run('slow', {}, { signal: AbortSignal.timeout(600_000) }).finally(close);
  const seconds = Math.round((performance.now() - startedAt) / 1000);

  console.log(`${run.status} after ${seconds} s with ${JSON.stringify(run.output)}. Recoveries: ${run.recoveries}.`);
  console.log(`Calls of each tool: ${JSON.stringify(callCounts)}. Malformed requests: ${api.malformed.length}.`);
  const hasRightAnswer = run.status === 'completed' && run.output?.answer === 42;
  return hasRightAnswer && callCounts.quick === 1 && callCounts.slow === 1 && api.malformed.length === 0;
}
