import type { BetaTool, BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { z } from 'zod';
import { toMilliseconds } from '../base/duration.js';
import { inputJsonSchema, outputJsonSchema } from '../base/json-schema.js';
import type { Job } from '../definitions/job.js';
import { contractOf, toolsOf } from '../definitions/job-tools.js';
import type { Tool } from '../definitions/tool.js';
import { CODE_EXECUTION, RUN_PYTHON } from '../definitions/tool-names.js';
import type { Plan, RunSettings } from '../journal/plan.js';

const CALLER = 'code_execution_20260120';
const CALLERS = { code: [CALLER], direct: ['direct'], both: ['direct', CALLER] } as const;

export async function buildPlan(job: Job): Promise<Plan> {
  const execution = job.execution ?? 'hosted';
  const tools = toolsOf(job);
  const described = await Promise.all(tools.map(describe));
  const functions = described.filter(({ callers }) => callers !== 'direct').map(({ tool }) => tool);
  const serverTools = job.params?.tools ?? [];
  const ownVersion = serverTools.some(({ type }) => type?.startsWith(CODE_EXECUTION));
  const ours: BetaToolUnion[] =
    execution === 'local'
      ? [runPython(functions), ...described.filter(({ callers }) => callers !== 'code').map(({ tool }) => tool)]
      : [
          ...(ownVersion ? [] : [{ type: CALLER, name: CODE_EXECUTION } as const]),
          ...described.map(({ tool, callers }) => ({ ...tool, allowed_callers: [...CALLERS[callers]] })),
        ];
  return {
    model: job.model,
    system: job.system,
    tools: [...ours, ...serverTools],
    execution,
    functions: functions.map(({ name }) => name),
    contracts: Object.fromEntries(tools.map((tool) => [tool.name, contractOf(tool)])),
  };
}

/** The same job with no code: Claude calls each tool itself. */
export async function buildDirectPlan(job: Job): Promise<Plan> {
  const plan = await buildPlan({ ...job, execution: 'hosted' });
  const tools = plan.tools
    .filter(({ type }) => !type?.startsWith(CODE_EXECUTION))
    .map((tool) => ('allowed_callers' in tool ? { ...tool, allowed_callers: undefined } : tool));
  return { ...plan, tools, functions: [] };
}

export function settingsOf({ params: { tools: _, ...params } = {}, limits = {} }: Job): RunSettings {
  return {
    params: { cache_control: { type: 'ephemeral' }, ...params, max_tokens: params.max_tokens ?? 32_000 },
    limits: {
      costUsd: limits.costUsd,
      calls: limits.calls ?? 100_000,
      turns: limits.turns ?? 100,
      duration: toMilliseconds(limits.duration ?? '24h'),
    },
  };
}

async function describe(tool: Tool): Promise<{ tool: BetaTool; callers: keyof typeof CALLERS }> {
  const lines = [typeof tool.description === 'string' ? tool.description : await tool.description()];
  if (tool.output) lines.push(describeOutput(tool.output, tool.name));
  lines.push('If the call fails, it returns text that starts with "Error:".');
  const input_schema = inputJsonSchema(tool.input, tool.name);
  return { tool: { name: tool.name, description: lines.join('\n\n'), input_schema }, callers: tool.callers ?? 'code' };
}

/** A string is sent as it is, so a script must know whether to parse what it gets. */
function describeOutput(output: z.ZodType, name: string): string {
  const schema = outputJsonSchema(output, name);
  const types = (schema.anyOf ?? schema.oneOf ?? [schema]).flatMap(({ type }) => type);
  // A date is described as a string, but arrives in quotes.
  const strings = output._zod.def.type === 'date' ? 0 : types.filter((type) => type === 'string').length;
  const mixed = 'a string as plain text, and anything else as JSON text,';
  const form = strings === 0 ? 'JSON text (use json.loads)' : strings === types.length ? 'plain text' : mixed;
  return `Returns ${form} with this schema: ${JSON.stringify(schema)}`;
}

function runPython(functions: BetaTool[]): BetaTool {
  const listed = functions.map(
    ({ name, description, input_schema }) =>
      `async def ${name}(args: dict) -> str\n${description}\nargs: ${JSON.stringify(input_schema)}`,
  );
  const introduction = `Runs Python in a sandbox with no network, and returns what it prints. Variables last from call to call, \
and top-level await works. The global \`job_input\` holds the job's input, and \`as_of\` its date and time as ISO 8601 text: \
read values from them, and do not write them into the code. Only what you print comes back to you, so filter and \
add up in code. Use asyncio.gather for calls that do not depend on each other. These functions are defined:`;
  return {
    name: RUN_PYTHON,
    description: [introduction, ...listed].join('\n\n'),
    input_schema: { type: 'object', properties: { code: { type: 'string' } }, required: ['code'] },
  };
}
