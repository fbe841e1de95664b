import { Malformed } from './api-error.js';
import { hash } from './history.js';
import { callsToolsFromCode, takesSamplingParameters } from './models.js';
import type { Settings } from './settings.js';
import { estimateTokens } from './usage.js';
import { type Request, type Tool, textOf } from './wire.js';

/** The part of a request that a thread stores. */
export interface Setup {
  model: string;
  system: string;
  tools: Tool[];
  /** Whether cells run in a container. */
  hosted: boolean;
  /** Tool names, by the names of their functions in Python. */
  functions: Map<string, string>;
  tokens: number;
  fingerprint: string;
}

const isCodeExecution = (name?: string | null) => name?.startsWith('code_execution_') ?? false;
const isCodeCallable = (tool: Tool) => tool.allowed_callers?.some(isCodeExecution) ?? false;

export function readSetup({ model, system = '', tools = [] }: Request, settings: Settings): Setup {
  const names = tools.flatMap((tool) => tool.name ?? []);
  if (new Set(names).size < names.length) throw new Malformed('tools: Tool names must be unique.');
  const functions = new Map<string, string>();
  for (const [index, tool] of tools.entries()) {
    if (!isCodeCallable(tool)) continue;
    const { name = '' } = tool;
    const identifier = name.replaceAll('-', '_').replace(/^\d/, '_$&');
    const odd = identifier === name ? undefined : settings.oddToolNames;
    const objection = odd === 'reject' ? `'${name}' is not a Python identifier` : objectionTo(tool);
    if (objection) throw new Malformed(`tools.${index}: ${objection}`);
    if (odd !== 'hide' && callsToolsFromCode(model)) functions.set(identifier, name);
  }
  return {
    model,
    system: textOf(system),
    tools,
    // The API has been recorded running a cell for a request that named code execution only as a caller.
    hosted: tools.some((tool) => isCodeExecution(tool.type) || isCodeCallable(tool)),
    functions,
    tokens: estimateTokens([system, tools]),
    fingerprint: hash(model, textOf(system), tools),
  };
}

function objectionTo(tool: Tool): string | undefined {
  if (tool.strict) return '`strict: true` is not supported for a tool that code can call';
  if (/^(mcp|computer|browser)_/.test(tool.type ?? '')) return `${tool.type} cannot be called from code`;
  return hasCircularRef(tool.input_schema) ? 'Circular $ref detected in input_schema' : undefined;
}

function hasCircularRef(root: unknown): boolean {
  const open = new Set<object>();
  const cleared = new Set<object>();
  const resolve = (ref: string) =>
    ref
      .split('/')
      .slice(1)
      .reduce((node, key) => Object(node)[key.replaceAll('~1', '/').replaceAll('~0', '~')], root);
  const visit = (node: unknown): boolean => {
    if (!(node instanceof Object) || cleared.has(node)) return false;
    if (open.has(node)) return true;
    open.add(node);
    const circular = Object.entries(node).some(([key, value]) =>
      visit(key === '$ref' && typeof value === 'string' && value.startsWith('#') ? resolve(value) : value),
    );
    cleared.add(node);
    return circular;
  };
  return visit(root);
}

/** Checks the parameters that each request carries for itself, in a thread too. */
export function checkParameters(request: Request, setup: Setup, settings: Settings): void {
  const sampling = ['temperature', 'top_p', 'top_k'].find((name) => name in request);
  if (sampling && !takesSamplingParameters(setup.model)) {
    throw new Malformed(`\`${sampling}\` is not supported for this model.`);
  }
  if (request.container && !setup.hosted) {
    throw new Malformed('container: Container identifier can only be provided when using the code execution tool');
  }
  if (!setup.tools.some(isCodeCallable)) return;
  if (request.tool_choice?.disable_parallel_tool_use) {
    throw new Malformed('tool_choice: `disable_parallel_tool_use` is not supported with programmatic tool calling.');
  }
  const chosen = setup.tools.find((tool) => tool.name && tool.name === request.tool_choice?.name);
  if (chosen?.allowed_callers?.includes('direct') === false) {
    throw new Malformed(`tool_choice: '${chosen.name}' does not have 'direct' among its allowed_callers.`);
  }
  if (request.output_config?.format && settings.outputFormat === 'reject') {
    throw new Malformed('output_config.format: not supported with programmatic tool calling.');
  }
}
