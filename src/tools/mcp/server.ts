import { z } from 'zod';

/** A command that starts a server on stdio, or the URL of a Streamable HTTP server. */
export type McpServer =
  | { command: string; args?: string[]; env?: Record<string, string>; cwd?: string }
  | { url: string | URL; headers?: Record<string, string> };

const stringMap = z.record(z.string(), z.string()).optional();

const stdioSchema = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  env: stringMap,
  cwd: z.string().optional(),
});
const httpSchema = z.strictObject({ url: z.coerce.string().pipe(z.url({ protocol: /^https?$/ })), headers: stringMap });

export function getServerSchema(server: McpServer): z.ZodType {
  return 'url' in Object(server) ? httpSchema : stdioSchema;
}

/** Names a server for error messages. It omits arguments, URL paths and query strings, which can contain secrets. */
export function describeServer(server: McpServer): string {
  return `MCP server "${'url' in server ? new URL(server.url).origin : server.command}"`;
}
