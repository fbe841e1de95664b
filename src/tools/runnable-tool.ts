import type { BetaRunnableTool } from '@anthropic-ai/sdk/lib/tools/BetaRunnableTool';
import { z } from 'zod';
import { messageOf, UsageError } from '../base/errors.js';
import { describeIssues } from '../base/validation.js';
import type { Tool, ToolContext } from '../definitions/tool.js';
import { toolContent } from '../definitions/tool-content.js';
import { ToolError } from '../definitions/tool-error.js';
import { defineExternalTool, type Overrides, toPythonName } from './external-tool.js';
import { hasRecursiveRef, wrapJsonSchema, wrapWithoutValidation } from './wrap-json-schema.js';

/** Converts a tool from the SDK's `betaZodTool` or `betaTool`. By default, it becomes a write that needs approval. */
export function fromRunnableTool<Input>(
  tool: BetaRunnableTool<Input>,
  overrides: Overrides<Input> = {},
): Tool<z.ZodType<Input>> {
  if (!tool?.run || !('input_schema' in tool)) {
    throw new UsageError('fromRunnableTool needs a tool with its own input schema, from betaZodTool or betaTool.');
  }
  const { name, description, input_schema } = tool;

  const schema = wrapJsonSchema(input_schema);
  const input = wrapWithoutValidation(input_schema).transform((rawInput, context) => {
    try {
      const parsed = tool.parse(rawInput);
      // `betaTool` returns its input without validating it, so that is done here. It must not be done for
      // `betaZodTool`, whose JSON Schema would reject an input that omits a field with a default.
      if (parsed === rawInput) schema.parse(rawInput);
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
      // The name is compared because the tool may come from another copy of the SDK, with its own ToolError class.
      const isSdkToolError = error instanceof Error && error.name === 'ToolError' && 'content' in error;
      // Our ToolError guarantees that nothing changed, but the SDK's may be thrown halfway through a write.
      const changedNothing = overrides.effect === 'read' || overrides.errorsChangeNothing;
      throw isSdkToolError && changedNothing
        ? new ToolError(error.message, { cause: error, expected: overrides.errorsExpected })
        : error;
    }
  }

  const callers: Tool['callers'] = hasRecursiveRef(input_schema) ? 'direct' : undefined;
  const external = { name: toPythonName(name), description: description || name, input, callers, run };
  return defineExternalTool(external, overrides);
}
