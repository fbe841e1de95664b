import type { z } from 'zod';
import { isRecord, toJson } from '../base/json.js';
import { toOutputJsonSchema } from '../base/json-schema.js';
import { runWithTimeout, settle } from '../base/timeout.js';
import { getToolTimeoutMs } from '../definitions/config.js';
import type { WriteTool } from '../definitions/tool.js';
import type { Outcome } from '../journal/calls.js';
import type { CallContext } from './context.js';
import { resultOutcome } from './outcome.js';
import { createPlaceholder } from './placeholder.js';
import { failureOutcome } from './retries.js';
import type { ValidCall } from './validate.js';

const DRY_RUN_MARKER = { dry_run: true };

/** Returns a write's result in a dry run: that of the tool's `dryRun`, or a placeholder that matches `output`. */
export async function dryRunOutcome(context: CallContext, tool: WriteTool, write: ValidCall): Promise<Outcome> {
  if (tool.dryRun) {
    const result = await runWithTimeout(getToolTimeoutMs(tool, context.config), () => tool.dryRun?.(write.input));
    if (result.kind === 'returned') return resultOutcome(tool, result.value);
    return failureOutcome(context, tool, write.call, result);
  }
  const placeholder = tool.output ? await createMarkedPlaceholder(tool.output, tool.name) : DRY_RUN_MARKER;
  return { state: 'succeeded', result: typeof placeholder === 'string' ? placeholder : toJson(placeholder) };
}

export async function createMarkedPlaceholder(output: z.ZodType, name: string): Promise<unknown> {
  // An MCP server's schema can have a pattern that JavaScript cannot compile.
  const created = await settle(() => createPlaceholder(toOutputJsonSchema(output, name)));
  const value = created.kind === 'returned' && created.value !== undefined ? created.value : DRY_RUN_MARKER;
  if (!isRecord(value)) return value;
  // A script may look for the marker, so it is added unless that alone would make the value invalid.
  const marked = { ...value, ...DRY_RUN_MARKER };
  const isValid = (candidate: unknown) =>
    output.safeParseAsync(candidate).then(
      ({ success }) => success,
      () => false,
    );
  return (await isValid(marked)) || !(await isValid(value)) ? marked : value;
}
