import type { z } from 'zod';
import { defineTool } from '../definitions/define-tool.js';
import { createInputKey } from '../definitions/effect-key.js';
import type { KeyContext, Tool, ToolBase, ToolContext, WriteOptions } from '../definitions/tool.js';
import { PYTHON_KEYWORDS, RESERVED_NAMES } from '../definitions/tool-names.js';

/** Settings for a tool from an MCP server or the Anthropic SDK. The fields mean the same as in `defineTool`. */
export interface Overrides<Input>
  extends Partial<Omit<ToolBase, 'input' | 'output' | 'approval'>>,
    WriteOptions<Input, unknown> {
  /** The default is `'once'`. */
  effect?: 'read' | 'idempotent' | 'once';
  /** The default key is made from the run's id and the whole input. */
  key?(input: Input, context: KeyContext): string;
  /** The default is true for a write. */
  approval?: boolean | ((input: Input, context: KeyContext) => boolean | Promise<boolean>);
  /** Treats an error that the tool reports like a `ToolError`: the call changed nothing. The default is false. */
  errorsChangeNothing?: boolean;
  /** With `errorsChangeNothing`, lets a run complete even though this write reported an error. The default is false. */
  errorsExpected?: boolean;
}

interface ExternalTool<Input> extends Pick<Tool, 'name' | 'description' | 'output' | 'callers'> {
  input: z.ZodType<Input>;
  run(input: Input, context: ToolContext): Promise<unknown>;
}

/** Unless `overrides` says otherwise, the tool is treated as a write that needs approval and must not be repeated. */
export function defineExternalTool<Input>(external: ExternalTool<Input>, overrides: Overrides<Input>) {
  const { effect = 'once', name = external.name, errorsChangeNothing: _, errorsExpected: __, ...settings } = overrides;
  const tool = { ...external, ...settings, name };
  if (effect === 'read') return defineTool({ ...tool, effect });
  const { approval = true, key = createInputKey(overrides.notes) } = overrides;
  return defineTool({ ...tool, effect, approval, key });
}

export function toPythonName(name: string): string {
  const identifier = name.replace(/\W/g, '_').replace(/^\d/, '_$&');
  return PYTHON_KEYWORDS.includes(identifier) || RESERVED_NAMES.includes(identifier) ? `${identifier}_` : identifier;
}
