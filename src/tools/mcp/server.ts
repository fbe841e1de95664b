import { z } from 'zod';

export type McpServer =
  | { command: string; args?: string[]; env?: Record<string, string>; cwd?: string }
  | { url: string | URL; headers?: Record<string, string> };

const texts = z.record(z.string(), z.string()).optional();

const stdio = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  env: texts,
  cwd: z.string().optional(),
});
const http = z.strictObject({ url: z.coerce.string().pipe(z.url({ protocol: /^https?$/ })), headers: texts });

export function fieldsOf(server: McpServer): z.ZodType {
  return 'url' in Object(server) ? http : stdio;
}

/** Leaves out arguments, paths and queries, which can hold secrets. */
export function labelOf(server: McpServer): string {
  return `MCP server "${'url' in server ? new URL(server.url).origin : server.command}"`;
}
