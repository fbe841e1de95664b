import type { BetaTool } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { z } from 'zod';
import { joinParagraphs } from '../base/format.js';
import { toInputJsonSchema, toOutputJsonSchema } from '../base/json-schema.js';
import type { Tool } from '../definitions/tool.js';
import { RUN_PYTHON } from '../definitions/tool-names.js';

/** The tool as Claude sees it: the user's description, the form of its output, and its input schema. */
export async function describeTool(tool: Tool): Promise<BetaTool> {
  const description = joinParagraphs(
    typeof tool.description === 'string' ? tool.description : await tool.description(),
    tool.output && describeOutput(tool.output, tool.name),
    'If the call fails, it returns text that starts with "Error:".',
  );
  return { name: tool.name, description, input_schema: toInputJsonSchema(tool.input, tool.name) };
}

/** A string result is sent as it is, and any other as JSON, so a script must be told whether to parse it. */
function describeOutput(output: z.ZodType, name: string): string {
  const schema = toOutputJsonSchema(output, name);
  const types = (schema.anyOf ?? schema.oneOf ?? [schema]).flatMap(({ type }) => type);
  // A date's JSON Schema type is string, but it is sent as JSON, in quotes.
  const strings = output._zod.def.type === 'date' ? 0 : types.filter((type) => type === 'string').length;
  const mixed = 'a string as plain text, and anything else as JSON text,';
  const form = strings === 0 ? 'JSON text (use json.loads)' : strings === types.length ? 'plain text' : mixed;
  return `Returns ${form} with this schema: ${JSON.stringify(schema)}`;
}

/** The tool with which Claude runs a cell in local execution. Its description lists the functions that a cell has. */
export function describeRunPython(functions: BetaTool[]): BetaTool {
  const signatures = functions.map(
    ({ name, description, input_schema }) =>
      `async def ${name}(args: dict) -> str\n${description}\nargs: ${JSON.stringify(input_schema)}`,
  );
  const introduction = `Runs Python in a sandbox with no network, and returns what it prints. Variables last from call to call, \
and top-level await works. The global \`job_input\` holds the job's input, and \`as_of\` its date and time as ISO 8601 text: \
read values from them, and do not write them into the code. Only what you print comes back to you, so filter and \
add up in code. Use asyncio.gather for calls that do not depend on each other. These functions are defined:`;
  return {
    name: RUN_PYTHON,
    description: joinParagraphs(introduction, ...signatures),
    input_schema: { type: 'object', properties: { code: { type: 'string' } }, required: ['code'] },
  };
}
