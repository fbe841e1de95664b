import type { Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { UsageError } from '../../base/errors.js';
import { findDuplicate, validateFields } from '../../base/validation.js';
import type { Tool, ToolContext } from '../../definitions/tool.js';
import { ToolError } from '../../definitions/tool-error.js';
import { defineExternalTool, type Overrides, toPythonName } from '../external-tool.js';
import { hasRecursiveRef, wrapJsonSchema } from '../wrap-json-schema.js';
import type { Connection } from './connection.js';
import { toText, toToolResult } from './results.js';
import { describeServer, getServerSchema, type McpServer } from './server.js';

type Arguments = Record<string, unknown>;

export type McpOverrides = Overrides<Arguments>;

/** Matches the SDK's message for JSON-RPC's InvalidParams. SDK servers also use that code for an invalid result. */
const BAD_ARGUMENTS = /^MCP error -32602: (?!.*Output validation error)/;

export interface McpOptions {
  /** Text to put before each tool's name, such as `'crm_'`. The default is none. */
  prefix?: string;
  /** The tools to include, named as the server names them. The default is all of them. */
  only?: string[];
  /** Settings for individual tools, named as the server names them. */
  tools?: Record<string, McpOverrides>;
}

const optionsSchema = z.strictObject({
  prefix: z.string().optional(),
  only: z.array(z.string()).optional(),
  tools: z
    .record(
      z.string(),
      z.object({ errorsChangeNothing: z.boolean().optional(), errorsExpected: z.boolean().optional() }),
    )
    .optional(),
});

/** Returns an MCP server's tools. Each is a write that needs approval, whatever the server hints, unless overridden. */
export async function mcpTools(server: McpServer, options: McpOptions = {}): Promise<Tool[]> {
  validateFields('The server of mcpTools', getServerSchema(server), server);
  validateFields('The second argument of mcpTools', optionsSchema, options);
  const { prefix = '', only } = options;
  const overrides = new Map(Object.entries(options.tools ?? {}));
  const connection = await createConnection(server);

  // Tools that run only as MCP tasks cannot answer a plain call.
  const listed = (await connection.listTools()).filter(({ execution }) => execution?.taskSupport !== 'required');
  const names = listed.map(({ name }) => name);
  const unknownName = [...(only ?? []), ...overrides.keys()].find((name) => !names.includes(name));
  if (unknownName !== undefined) {
    throw new UsageError(
      `The ${describeServer(server)} has no tool "${unknownName}". Its tools are: ${names.join(', ')}.`,
    );
  }

  const included = listed.filter(({ name }) => only?.includes(name) ?? true);
  const tools = included.map((tool) => convertTool(tool, connection, prefix, overrides.get(tool.name) ?? {}));
  const duplicate = findDuplicate(tools.map(({ name }) => name));
  if (duplicate) {
    const clashing = included.filter((_, index) => tools[index]?.name === duplicate).map(({ name }) => `"${name}"`);
    throw new UsageError(
      `The tools ${clashing.join(' and ')} of the ${describeServer(server)} would both be named ${duplicate}. Give one a \`name\` in \`tools\`.`,
    );
  }
  return tools;
}

function convertTool(tool: McpTool, connection: Connection, prefix: string, overrides: McpOverrides): Tool {
  const callers = overrides.callers ?? (hasRecursiveRef(tool.inputSchema) ? 'direct' : 'code');

  async function run(input: Arguments, { signal }: ToolContext) {
    const result = await connection.callTool(tool.name, input, signal);
    if (!result.isError) return toToolResult(result, callers !== 'code');
    const message = toText(result.content) || 'The tool reported an error, and gave no reason.';
    // A server sets isError for any exception, even if its database is down or a write has half finished.
    const isDeclined = overrides.errorsChangeNothing || (overrides.effect === 'read' && BAD_ARGUMENTS.test(message));
    throw isDeclined ? new ToolError(message, { expected: overrides.errorsExpected }) : new Error(message);
  }

  const name = toPythonName(prefix + tool.name);
  const description = tool.description || tool.title || tool.name;
  const input = wrapJsonSchema(tool.inputSchema);
  const output = tool.outputSchema && wrapJsonSchema(tool.outputSchema);
  return defineExternalTool({ name, description, input, output, callers, run }, overrides);
}

async function createConnection(server: McpServer): Promise<Connection> {
  const { Connection } = await import('./connection.js').catch((cause) => {
    if (!String(cause?.code).endsWith('MODULE_NOT_FOUND')) throw cause;
    throw new UsageError('mcpTools needs the MCP SDK. Run: npm install @modelcontextprotocol/sdk', { cause });
  });
  return new Connection(server);
}
