import { defineTool } from 'durable-ptc';
import { z } from 'zod';
import { jobWith, testHarness } from './harness.js';

export const numberedItems = (count) => Array.from({ length: count }, (_, index) => ({ n: index + 1 }));

/** Calls `work` with the item's number, and submits twice that number. Direct calls are quick, as they need no Python. */
const model = ({ prompt }) => {
  const n = Number.parseInt(prompt, 10);
  const calls = [
    { name: 'work', input: { n } },
    { name: 'submit_result', input: { doubled: 2 * n } },
  ];
  return [{ calls }];
};

/** Returns a `testHarness` whose job does one write for each item. `done` lists the numbers whose write finished. */
export async function batchHarness({
  run = (_input) => {},
  tool = {},
  job = {},
  config = {},
  jobs = [],
  ...options
}: any = {}) {
  const done: number[] = [];
  const input = z.object({ n: z.int() });
  const work = defineTool({
    name: 'work',
    description: 'Does the work.',
    input,
    callers: 'direct',
    timeout: '3m',
    ...(tool.effect ? {} : { effect: 'once', key: ({ n }) => String(n) }),
    async run(item) {
      await run(item);
      done.push(item.n);
      return 'ok';
    },
    ...tool,
  });
  const fields = { input, prompt: ({ n }) => String(n), tools: [work], output: z.object({ doubled: z.int() }), ...job };
  return { ...(await testHarness({ jobs: [jobWith(fields), ...jobs], ...config }, { model, ...options })), done };
}

export async function collect(results) {
  const rows = [];
  for await (const row of results) rows.push(row);
  return rows;
}
