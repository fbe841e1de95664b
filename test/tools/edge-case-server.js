// An MCP server with edge cases that the reference server lacks: paging, clashing names and failing tools.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';

const text = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });
const handlers = {
  mirror: text,
  pid: () => text(process.pid),
  fail({ code }) {
    if (code) throw new McpError(code, 'No such invoice');
    return { ...text('No such invoice'), isError: true };
  },
  crash: () => process.exit(1),
  hang: () => new Promise(() => {}),
  import: text,
  '2fa.check': text,
  '2fa-check': text,
  tree: text,
};
const schemas = {
  mirror: JSON.parse(process.env.MIRROR_SCHEMA ?? '{}'),
  tree: {
    properties: { root: { $ref: '#/$defs/a~1b~01%20c' } },
    $defs: { 'a/b~1 c': { type: 'array', items: { $ref: '#/$defs/a~1b~01%20c' } } },
  },
};
const tools = Object.keys(handlers).map((name) => ({ name, inputSchema: { type: 'object', ...schemas[name] } }));

const server = new Server({ name: 'edge-cases', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
  const start = Number(params?.cursor ?? 0);
  return { tools: tools.slice(start, start + 2), nextCursor: start + 2 < tools.length ? `${start + 2}` : undefined };
});
server.setRequestHandler(CallToolRequestSchema, ({ params }) => handlers[params.name](params.arguments));
await server.connect(new StdioServerTransport());
// This keeps the server running after its stdin closes.
setTimeout(() => {}, 300_000);
