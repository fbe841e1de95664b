import { MalformedError } from './api-error.js';
import { hash } from './block-list.js';
import { acceptsSamplingParameters, canCallToolsFromCode } from './models.js';
import { extractText, type Request, type Tool } from './request.js';
import type { Settings } from './settings.js';
import { estimateTokens } from './tokens.js';

/** A request's model, system prompt and tools. A thread stores these, and they cannot change during a pause. */
export interface ModelConfig {
  model: string;
  system: string;
  tools: Tool[];
  /** Whether cells run in a container. */
  hosted: boolean;
  /** Maps each Python function's name to its tool's name. */
  toolsByFunction: Map<string, string>;
  tokens: number;
  fingerprint: string;
}

const isCodeExecution = (name?: string | null) => name?.startsWith('code_execution_') ?? false;
const isCodeCallable = (tool: Tool) => tool.allowed_callers?.some(isCodeExecution) ?? false;

export function parseModelConfig({ model, system = '', tools = [] }: Request, settings: Settings): ModelConfig {
  const names = tools.flatMap((tool) => tool.name ?? []);
  if (new Set(names).size < names.length) throw new MalformedError('tools: Tool names must be unique.');
  const toolsByFunction = new Map<string, string>();
  for (const [index, tool] of tools.entries()) {
    if (!isCodeCallable(tool)) continue;
    const { name = '' } = tool;
    const identifier = name.replaceAll('-', '_').replace(/^\d/, '_$&');
    const oddNameRule = identifier === name ? undefined : settings.oddToolNames;
    const problem = oddNameRule === 'reject' ? `'${name}' is not a Python identifier` : findToolProblem(tool);
    if (problem) throw new MalformedError(`tools.${index}: ${problem}`);
    if (oddNameRule !== 'hide' && canCallToolsFromCode(model)) toolsByFunction.set(identifier, name);
  }
  return {
    model,
    system: extractText(system),
    tools,
    // Recordings show that the API runs a cell even if code execution appears only in `allowed_callers`.
    hosted: tools.some((tool) => isCodeExecution(tool.type) || isCodeCallable(tool)),
    toolsByFunction,
    tokens: estimateTokens([system, tools]),
    fingerprint: hash(model, extractText(system), tools),
  };
}

/** Returns the reason why the API would not let code call this tool, if there is one. */
function findToolProblem(tool: Tool): string | undefined {
  if (tool.strict) return '`strict: true` is not supported for a tool that code can call';
  if (/^(mcp|computer|browser)_/.test(tool.type ?? '')) return `${tool.type} cannot be called from code`;
  return hasCircularRef(tool.input_schema) ? 'Circular $ref detected in input_schema' : undefined;
}

function hasCircularRef(root: unknown): boolean {
  const entered = new Set<object>();
  const finished = new Set<object>();
  const getChild = (node: unknown, key: string) => Object(node)[key.replaceAll('~1', '/').replaceAll('~0', '~')];
  const resolveRef = (ref: string): unknown => ref.split('/').slice(1).reduce(getChild, root);
  const visit = (node: unknown): boolean => {
    if (!(node instanceof Object) || finished.has(node)) return false;
    if (entered.has(node)) return true;
    entered.add(node);
    const circular = Object.entries(node).some(([key, value]) =>
      visit(key === '$ref' && typeof value === 'string' && value.startsWith('#') ? resolveRef(value) : value),
    );
    finished.add(node);
    return circular;
  };
  return visit(root);
}

/** Validates the parameters that a thread does not store, which every request sends again. */
export function validateParameters(request: Request, config: ModelConfig, settings: Settings): void {
  const samplingParameter = ['temperature', 'top_p', 'top_k'].find((name) => name in request);
  if (samplingParameter && !acceptsSamplingParameters(config.model)) {
    throw new MalformedError(`\`${samplingParameter}\` is not supported for this model.`);
  }
  if (request.container && !config.hosted) {
    throw new MalformedError('container: Container identifier can only be provided when using the code execution tool');
  }
  if (!config.tools.some(isCodeCallable)) return;
  const unsupported = 'not supported with programmatic tool calling.';
  if (request.tool_choice?.disable_parallel_tool_use) {
    throw new MalformedError(`tool_choice: \`disable_parallel_tool_use\` is ${unsupported}`);
  }
  const forcedTool = config.tools.find((tool) => tool.name && tool.name === request.tool_choice?.name);
  if (forcedTool?.allowed_callers?.includes('direct') === false) {
    throw new MalformedError(`tool_choice: '${forcedTool.name}' does not have 'direct' among its allowed_callers.`);
  }
  if (request.output_config?.format && settings.outputFormat === 'reject') {
    throw new MalformedError(`output_config.format: ${unsupported}`);
  }
}
