import type { z } from 'zod';
import { digest } from '../base/json.js';
import { defineTool, PYTHON_KEYWORDS, RESERVED_NAMES } from '../definitions/define-tool.js';
import type { KeyContext, Tool, ToolContext } from '../definitions/tool.js';

type Setting =
  | 'name'
  | 'description'
  | 'callers'
  | 'timeout'
  | 'attempts'
  | 'longRunning'
  | 'concurrency'
  | 'ratePerSecond'
  | 'taskQueue';

/** What you know of a tool that was written for something else. Each field is as in `defineTool`. */
export interface Overrides<Input> extends Partial<Pick<Tool, Setting>> {
  /** The default is `'once'`. */
  effect?: 'read' | 'idempotent' | 'once';
  /** The default is the run and the whole input. */
  key?(input: Input, context: KeyContext): string;
  /** The default is true for a write. */
  approval?: boolean | ((input: Input) => boolean | Promise<boolean>);
  /** Says that an error which the tool reports is its own "no", as a `ToolError` is: nothing has happened. */
  errorsChangeNothing?: boolean;
}

interface Foreign<Input> extends Pick<Tool, 'name' | 'description' | 'output' | 'callers'> {
  input: z.ZodType<Input>;
  run(input: Input, context: ToolContext): Promise<unknown>;
}

/** Assumes the worst of a tool, a write that must not be repeated, unless the user says otherwise. */
export function adopt<Input>(foreign: Foreign<Input>, overrides: Overrides<Input>): Tool<z.ZodType<Input>> {
  const { effect = 'once', name = foreign.name, errorsChangeNothing: _, ...settings } = overrides;
  const tool = { ...foreign, ...settings, name };
  if (effect === 'read') return defineTool({ ...tool, effect });
  const { approval = true, key = (input, { runId }) => `${runId}:${digest(input)}` } = overrides;
  return defineTool({ ...tool, effect, approval, key });
}

export function pythonName(name: string): string {
  const word = name.replace(/\W/g, '_').replace(/^\d/, '_$&');
  return PYTHON_KEYWORDS.includes(word) || RESERVED_NAMES.includes(word) ? `${word}_` : word;
}
