import { defineTool } from 'durable-ptc';
import { z } from 'zod';
import { jobWith, stage } from '../support/stage.js';

export const numbered = (count) => Array.from({ length: count }, (_, index) => ({ n: index + 1 }));

/** Calls `work` with the item's number, and submits what it returns. Direct calls need no Python, so they are quick. */
export const model = ({ prompt }) => [
  { calls: [{ name: 'work', input: { n: Number.parseInt(prompt, 10) } }] },
  { calls: [{ name: 'submit_result', input: { doubled: 2 * Number.parseInt(prompt, 10) } }] },
];

/** A stage whose job does one write for each item. `done` has the numbers that reached the tool. */
export async function batchStage({ run = (_input) => {}, tool = {}, job = {}, config = {} }: any = {}) {
  const done: number[] = [];
  const input = z.object({ n: z.int() });
  const work = defineTool({
    name: 'work',
    description: 'Does the work.',
    input,
    callers: 'direct',
    effect: 'once',
    key: ({ n }) => String(n),
    async run(item) {
      await run(item);
      done.push(item.n);
      return 'ok';
    },
    ...tool,
  });
  const fields = { input, prompt: ({ n }) => String(n), tools: [work], output: z.object({ doubled: z.int() }), ...job };
  return { ...(await stage({ jobs: [jobWith(fields)], ...config }, { model })), done };
}

export async function all(results) {
  const rows = [];
  for await (const row of results) rows.push(row);
  return rows;
}
