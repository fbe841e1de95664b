import type { BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { UsageError } from '../base/errors.js';
import type { Job, Params } from './job.js';
import { getToolNames } from './job-tools.js';
import { CODE_EXECUTION, RUN_PYTHON } from './tool-names.js';

const SET_INTERNALLY = 'is set by durable-ptc. Remove it';
const NO_SAMPLING_OPTIONS = 'is refused by current models. Remove it';
const USE_OUTPUT_SCHEMA = 'may not work with calls from code. Give the job an `output` schema instead';

const FORBIDDEN_PARAMS: Record<string, string> = {
  model: 'belongs on the job itself',
  system: 'belongs on the job itself',
  messages: "is set by durable-ptc. Use the job's `prompt`",
  stream: SET_INTERNALLY,
  container: SET_INTERNALLY,
  thread: SET_INTERNALLY,
  resumption: SET_INTERNALLY,
  temperature: NO_SAMPLING_OPTIONS,
  top_p: NO_SAMPLING_OPTIONS,
  top_k: NO_SAMPLING_OPTIONS,
  output_format: USE_OUTPUT_SCHEMA,
};

/** Throws, when the job is defined, for `params` that the API would reject in the middle of a run. */
export function checkParams(job: Job): void {
  const params = job.params ?? {};
  const problem = [
    ...Object.keys(params).map((name) => FORBIDDEN_PARAMS[name] && `${name} ${FORBIDDEN_PARAMS[name]}`),
    params.output_config?.format && `output_config.format ${USE_OUTPUT_SCHEMA}`,
    findToolChoiceProblem(params.tool_choice, job),
    ...(params.tools ?? []).map((tool) => findServerToolProblem(tool, job)),
  ].find(Boolean);
  if (problem) throw new UsageError(`Job "${job.name}": params.${problem}.`);
}

function findToolChoiceProblem(choice: Params['tool_choice'], job: Job): string | undefined {
  if (choice && 'disable_parallel_tool_use' in choice && choice.disable_parallel_tool_use) {
    return "tool_choice.disable_parallel_tool_use is refused with calls from code. Use a tool's `concurrency` instead";
  }
  if (choice?.type !== 'tool') return undefined;
  const forced = job.tools.find(({ name }) => name === choice.name);
  if (forced && (forced.callers ?? 'code') === 'code') {
    return `tool_choice names "${forced.name}", which only code may call. Give that tool callers: 'both'`;
  }
  const names = [...getToolNames(job), job.execution === 'local' ? RUN_PYTHON : CODE_EXECUTION];
  if (names.includes(choice.name)) return undefined;
  return `tool_choice names "${choice.name}", which the job does not have. Its tools are: ${names.join(', ')}`;
}

function findServerToolProblem(tool: BetaToolUnion, job: Job): string | undefined {
  const type = tool.type ?? 'custom';
  const prefix = `tools has "${'name' in tool ? tool.name : type}"`;
  const callableFromCode = 'allowed_callers' in tool && tool.allowed_callers?.some((caller) => caller !== 'direct');
  if ('strict' in tool && tool.strict)
    return `${prefix} with strict: true, which cannot be used with calls from code. Remove it`;
  if (/^(custom|computer|browser|bash|text_editor|memory)/.test(type)) {
    return `${prefix}, which the API does not run itself. Define it with defineTool, and list it in the job's \`tools\``;
  }
  if (type === 'mcp_toolset' && callableFromCode)
    return `${prefix} as callable from code, which the API refuses. Use mcpTools()`;
  if (type.startsWith('code_execution') && (job.execution === 'local' || type < 'code_execution_20260120')) {
    return `${prefix} of type ${type}, which cannot call this job's tools. Remove it`;
  }
  return undefined;
}
