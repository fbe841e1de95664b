import type { BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { toMilliseconds } from '../base/duration.js';
import type { Job } from '../definitions/job.js';
import { computeToolContract, getJobTools } from '../definitions/job-tools.js';
import { CODE_EXECUTION } from '../definitions/tool-names.js';
import type { Plan, RunSettings } from '../journal/plan.js';
import { describeRunPython, describeTool } from './tool-descriptions.js';

const CODE_CALLER = 'code_execution_20260120';
const ALLOWED_CALLERS = { code: [CODE_CALLER], direct: ['direct'], both: ['direct', CODE_CALLER] } as const;

/** Builds the parts of a job's requests that stay the same for a whole run: the model, system prompt and tools. */
export async function buildPlan(job: Job): Promise<Plan> {
  const execution = job.execution ?? 'hosted';
  const tools = getJobTools(job);
  const described = await Promise.all(
    tools.map(async (tool) => ({ tool: await describeTool(tool), callers: tool.callers ?? 'code' })),
  );
  const functions = described.filter(({ callers }) => callers !== 'direct').map(({ tool }) => tool);
  const directTools = described.filter(({ callers }) => callers !== 'code').map(({ tool }) => tool);
  const serverTools = job.params?.tools ?? [];
  const hasCodeExecution = serverTools.some(({ type }) => type?.startsWith(CODE_EXECUTION));
  const hostedTools: BetaToolUnion[] = [
    ...(hasCodeExecution ? [] : [{ type: CODE_CALLER, name: CODE_EXECUTION } as const]),
    ...described.map(({ tool, callers }) => ({ ...tool, allowed_callers: [...ALLOWED_CALLERS[callers]] })),
  ];
  return {
    model: job.model,
    system: job.system,
    tools: [...(execution === 'local' ? [describeRunPython(functions), ...directTools] : hostedTools), ...serverTools],
    execution,
    functions: functions.map(({ name }) => name),
    contracts: Object.fromEntries(tools.map((tool) => [tool.name, computeToolContract(tool)])),
  };
}

/** Builds the plan for a run without code execution, in which Claude calls each tool directly. */
export async function buildDirectPlan(job: Job): Promise<Plan> {
  const plan = await buildPlan({ ...job, execution: 'hosted' });
  const tools = plan.tools
    .filter(({ type }) => !type?.startsWith(CODE_EXECUTION))
    .map((tool) => ('allowed_callers' in tool ? { ...tool, allowed_callers: undefined } : tool));
  return { ...plan, tools, functions: [] };
}

/** Applies the defaults to a job's request parameters and limits. */
export function buildSettings({ params: { tools: _, ...params } = {}, limits = {} }: Job): RunSettings {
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
