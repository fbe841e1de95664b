import { z } from 'zod';
import { defineConfig, defineJob, defineTool } from '../dist/index.js';
import { lookUp, MODEL, recordOf } from './work.js';

const read = {
  description: 'One record.',
  input: z.object({ id: z.int(), ms: z.number().optional() }),
  effect: 'read',
};

const tools = [
  defineTool({ ...read, name: 'look_up', run: lookUp }),
  defineTool({ ...read, name: 'look_up_bulk', runBulk: (inputs) => inputs.map(recordOf) }),
  defineTool({
    ...read,
    name: 'write',
    effect: 'idempotent',
    key: ({ id }, { runId }) => `${runId}/${id}`,
    run: lookUp,
  }),
];

export const lookUps = defineJob({
  name: 'look-ups',
  model: MODEL,
  input: z.object({ pauses: z.int(), width: z.int(), ms: z.number().optional(), tool: z.string().optional() }),
  prompt: (work) => JSON.stringify(work),
  tools,
});

/** A job that cannot write may make its own embedded journal. */
export const readsOnly = defineConfig({ jobs: [{ ...lookUps, tools: tools.slice(0, 1) }] });

export default defineConfig({ jobs: [lookUps] });
