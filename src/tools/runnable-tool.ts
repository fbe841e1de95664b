import type { BetaRunnableTool } from '@anthropic-ai/sdk/lib/tools/BetaRunnableTool';
import { z } from 'zod';
import { messageOf, UsageError } from '../base/errors.js';
import { describeIssues } from '../base/validation.js';
import type { Tool, ToolContext } from '../definitions/tool.js';
import { toolContent } from '../definitions/tool-content.js';
import { ToolError } from '../definitions/tool-error.js';
import { adopt, type Overrides, pythonName } from './adopt.js';
import { describedAs, foreignSchema, refersToItself } from './foreign-schema.js';

/** Adopts a tool made by the Anthropic SDK's `betaZodTool` or `betaTool`. */
export function fromRunnableTool<Input>(
  tool: BetaRunnableTool<Input>,
  overrides: Overrides<Input> = {},
): Tool<z.ZodType<Input>> {
  if (!tool?.run || !('input_schema' in tool)) {
    throw new UsageError('fromRunnableTool needs a tool with its own input schema, from betaZodTool or betaTool.');
  }
  const { name, description, input_schema } = tool;

  const schema = foreignSchema(input_schema);
  const input = describedAs(input_schema).transform((given, context) => {
    try {
      const parsed = tool.parse(given);
      // `betaTool` hands its input back unchecked. The JSON Schema of `betaZodTool` would refuse a default left out.
      if (parsed === given) schema.parse(given);
      return parsed;
    } catch (error) {
      context.addIssue(error instanceof z.ZodError ? describeIssues(error) : messageOf(error));
      return z.NEVER;
    }
  });

  async function run(input: Input, { signal, idempotencyKey }: ToolContext) {
    const toolUse = { type: 'tool_use', id: idempotencyKey, name, input } as const;
    try {
      const result = await tool.run(input, { toolUse, toolUseBlock: toolUse, signal });
      if (typeof result === 'string') return result;
      const isText = result.every((block) => block.type === 'text');
      return isText ? result.map(({ text }) => text).join('\n') : toolContent(result);
    } catch (error) {
      // Not `instanceof`: the tool may come from another copy of the SDK.
      const isRefusal = error instanceof Error && error.name === 'ToolError' && 'content' in error;
      // Ours promises that nothing happened, and the SDK's may be thrown halfway through a write.
      const isHarmless = overrides.effect === 'read' || overrides.errorsChangeNothing;
      throw isRefusal && isHarmless ? new ToolError(error.message, { cause: error }) : error;
    }
  }

  const callers = refersToItself(input_schema) ? 'direct' : undefined;
  return adopt({ name: pythonName(name), description: description || name, input, callers, run }, overrides);
}
