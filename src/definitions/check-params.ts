import type { BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { UsageError } from '../base/errors.js';
import type { Job, Params } from './job.js';
import { toolNamesOf } from './job-tools.js';
import { CODE_EXECUTION, RUN_PYTHON } from './tool-names.js';

const OURS = 'is set by durable-ptc. Remove it';
const SAMPLING = 'is refused by current models. Remove it';
const FORMAT = 'may not work with calls from code. Give the job an `output` schema instead';

const REFUSED: Record<string, string> = {
  model: 'belongs on the job itself',
  system: 'belongs on the job itself',
  messages: "is set by durable-ptc. Use the job's `prompt`",
  stream: OURS,
  container: OURS,
  thread: OURS,
  resumption: OURS,
  temperature: SAMPLING,
  top_p: SAMPLING,
  top_k: SAMPLING,
  output_format: FORMAT,
};

/** Refuses now what the API would refuse in the middle of a run. */
export function checkParams(job: Job): void {
  const params = job.params ?? {};
  const fault = [
    ...Object.keys(params).map((name) => REFUSED[name] && `${name} ${REFUSED[name]}`),
    params.output_config?.format && `output_config.format ${FORMAT}`,
    toolChoiceFault(params.tool_choice, job),
    ...(params.tools ?? []).map((tool) => serverToolFault(tool, job)),
  ].find(Boolean);
  if (fault) throw new UsageError(`Job "${job.name}": params.${fault}.`);
}

function toolChoiceFault(choice: Params['tool_choice'], job: Job): string | undefined {
  if (choice && 'disable_parallel_tool_use' in choice && choice.disable_parallel_tool_use) {
    return "tool_choice.disable_parallel_tool_use is refused with calls from code. Use a tool's `concurrency` instead";
  }
  if (choice?.type !== 'tool') return undefined;
  const forced = job.tools.find(({ name }) => name === choice.name);
  if (forced && (forced.callers ?? 'code') === 'code') {
    return `tool_choice names "${forced.name}", which only code may call. Give that tool callers: 'both'`;
  }
  const names = [...toolNamesOf(job), job.execution === 'local' ? RUN_PYTHON : CODE_EXECUTION];
  if (names.includes(choice.name)) return undefined;
  return `tool_choice names "${choice.name}", which the job does not have. Its tools are: ${names.join(', ')}`;
}

function serverToolFault(tool: BetaToolUnion, job: Job): string | undefined {
  const type = tool.type ?? 'custom';
  const has = `tools has "${'name' in tool ? tool.name : type}"`;
  const fromCode = 'allowed_callers' in tool && tool.allowed_callers?.some((caller) => caller !== 'direct');
  if ('strict' in tool && tool.strict) return `${has} with strict: true, which calls from code rule out. Remove it`;
  if (/^(custom|computer|browser|bash|text_editor|memory)/.test(type)) {
    return `${has}, which the API leaves to its caller to run. Define it with defineTool, and list it in the job's \`tools\``;
  }
  if (type === 'mcp_toolset' && fromCode) return `${has} as callable from code, which the API refuses. Use mcpTools()`;
  if (type.startsWith('code_execution') && (job.execution === 'local' || type < 'code_execution_20260120')) {
    return `${has} of type ${type}, which cannot call this job's tools. Remove it`;
  }
  return undefined;
}
