import type { Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { UsageError } from '../../base/errors.js';
import { firstDuplicate, validateFields } from '../../base/validation.js';
import type { Tool, ToolContext } from '../../definitions/tool.js';
import { ToolError } from '../../definitions/tool-error.js';
import { adopt, type Overrides, pythonName } from '../adopt.js';
import { foreignSchema, refersToItself } from '../foreign-schema.js';
import type { Connection } from './connection.js';
import { resultOf, textOf } from './results.js';
import { fieldsOf, labelOf, type McpServer } from './server.js';

type Arguments = Record<string, unknown>;

export type McpOverrides = Overrides<Arguments>;

/** JSON-RPC's InvalidParams, as the SDK words it. Its servers give a bad result of their own that code too. */
const BAD_ARGUMENTS = /^MCP error -32602: (?!.*Output validation error)/;

export interface McpOptions {
  /** Put before each name, such as `'crm_'`. */
  prefix?: string;
  /** The tools to take, by the server's names. The default is all. */
  only?: string[];
  /** By the server's names. */
  tools?: Record<string, McpOverrides>;
}

const fields = z.strictObject({
  prefix: z.string().optional(),
  only: z.array(z.string()).optional(),
  tools: z.record(z.string(), z.object({ errorsChangeNothing: z.boolean().optional() })).optional(),
});

/** The tools of an MCP server. Each is a write that needs approval unless `tools` says otherwise, whatever its hints. */
export async function mcpTools(server: McpServer, options: McpOptions = {}): Promise<Tool[]> {
  validateFields('The server of mcpTools', fieldsOf(server), server);
  validateFields('The second argument of mcpTools', fields, options);
  const { prefix = '', only } = options;
  const overrides = new Map(Object.entries(options.tools ?? {}));
  const connection = await connectionTo(server);

  // Tools that run only as MCP tasks cannot answer a plain call.
  const listed = (await connection.listTools()).filter(({ execution }) => execution?.taskSupport !== 'required');
  const names = listed.map(({ name }) => name);
  const unknown = [...(only ?? []), ...overrides.keys()].find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(`The ${labelOf(server)} has no tool "${unknown}". Its tools are: ${names.join(', ')}.`);
  }

  const chosen = listed.filter(({ name }) => only?.includes(name) ?? true);
  const tools = chosen.map((tool) => durable(tool, connection, prefix, overrides.get(tool.name) ?? {}));
  const twice = firstDuplicate(tools.map(({ name }) => name));
  if (twice) {
    const rivals = chosen.filter((_, index) => tools[index]?.name === twice).map(({ name }) => `"${name}"`);
    throw new UsageError(
      `The tools ${rivals.join(' and ')} of the ${labelOf(server)} would both be named ${twice}. Give one a \`name\` in \`tools\`.`,
    );
  }
  return tools;
}

function durable(tool: McpTool, connection: Connection, prefix: string, overrides: McpOverrides): Tool {
  const callers = overrides.callers ?? (refersToItself(tool.inputSchema) ? 'direct' : 'code');

  async function run(input: Arguments, { signal }: ToolContext) {
    const result = await connection.callTool(tool.name, input, signal);
    if (!result.isError) return resultOf(result, callers !== 'code');
    const message = textOf(result.content) || 'The tool reported an error, and gave no reason.';
    // A server sets isError for any exception: when its database is down, and halfway through a write.
    const isRefusal = overrides.errorsChangeNothing || (overrides.effect === 'read' && BAD_ARGUMENTS.test(message));
    throw isRefusal ? new ToolError(message) : new Error(message);
  }

  return adopt(
    {
      name: pythonName(prefix + tool.name),
      description: tool.description || tool.title || tool.name,
      input: foreignSchema(tool.inputSchema),
      output: tool.outputSchema && foreignSchema(tool.outputSchema),
      callers,
      run,
    },
    overrides,
  );
}

async function connectionTo(server: McpServer): Promise<Connection> {
  const { Connection } = await import('./connection.js').catch((cause) => {
    if (!String(cause?.code).endsWith('MODULE_NOT_FOUND')) throw cause;
    throw new UsageError('mcpTools needs the MCP SDK. Run: npm install @modelcontextprotocol/sdk', { cause });
  });
  return new Connection(server);
}
