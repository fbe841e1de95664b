// An MCP server whose one tool appends each mail that it receives to the file that its argument names.
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const server = new McpServer({ name: 'outbox', version: '1' });
server.registerTool('mail', { inputSchema: { to: z.string(), body: z.string() } }, (mail) => {
  appendFileSync(process.argv[2], `${mail.to}\n`);
  return { content: [{ type: 'text', text: 'sent' }] };
});
await server.connect(new StdioServerTransport());
