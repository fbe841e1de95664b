import { z } from 'zod';
import { defineConfig, defineJob, defineTool } from '../dist/index.js';
import { buildRecord, lookUp, MODEL } from './workload.js';

const defaults = {
  description: 'One record.',
  input: z.object({ id: z.int(), ms: z.number().optional() }),
  effect: 'read',
};

const tools = [
  defineTool({ ...defaults, name: 'look_up', run: lookUp }),
  defineTool({ ...defaults, name: 'look_up_bulk', runBulk: (inputs) => inputs.map(buildRecord) }),
  defineTool({
    ...defaults,
    name: 'write',
    effect: 'idempotent',
    key: ({ id }, { runId }) => `${runId}/${id}`,
    run: lookUp,
  }),
];

export const lookUpsJob = defineJob({
  name: 'look-ups',
  model: MODEL,
  input: z.object({ pauses: z.int(), callsPerPause: z.int(), ms: z.number().optional(), tool: z.string().optional() }),
  prompt: (workload) => JSON.stringify(workload),
  tools,
});

/** The start-up benchmark uses this config, because only a job with no writes may create a new embedded journal. */
export const readOnlyConfig = defineConfig({ jobs: [{ ...lookUpsJob, tools: tools.slice(0, 1) }] });

export default defineConfig({ jobs: [lookUpsJob] });
