import { createRequire } from 'node:module';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool as McpTool,
} from '@modelcontextprotocol/sdk/types.js';
import { messageOf, ServiceError } from '../../base/errors.js';
import { labelOf, type McpServer } from './server.js';
import { transportTo } from './transports.js';

const { name, version } = createRequire(import.meta.url)('../../../package.json');

/** The longest that a timer can wait. The tool's own timeout, through its signal, replaces the SDK's minute. */
const NO_TIMEOUT = 2 ** 31 - 1;

/**
 * One server, connected again when it is found to have gone. A call is never sent twice.
 *
 * It sends plain requests: the SDK's `callTool` reports a bad result with the same code as bad arguments.
 */
export class Connection {
  #client?: Promise<Client>;

  constructor(private readonly server: McpServer) {}

  async listTools(): Promise<McpTool[]> {
    const client = await this.#connected();
    const tools: McpTool[] = [];
    const cursors = new Set<string | undefined>();
    let cursor: string | undefined;
    do {
      if (cursors.has(cursor)) throw new ServiceError(`The ${labelOf(this.server)} lists its tools in a circle.`);
      cursors.add(cursor);
      const page = await client.request({ method: 'tools/list', params: { cursor } }, ListToolsResultSchema);
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);
    return tools;
  }

  async callTool(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const client = await this.#live(signal);
    const request = { method: 'tools/call', params: { name, arguments: input } } as const;
    try {
      return await client.request(request, CallToolResultSchema, { signal, timeout: NO_TIMEOUT });
    } catch (error) {
      signal.throwIfAborted();
      // Servers report bad arguments in either way.
      if (!(error instanceof McpError && error.code === ErrorCode.InvalidParams)) throw error;
      return { isError: true, content: [{ type: 'text', text: error.message }] };
    }
  }

  /** An HTTP server that restarted has forgotten the session. A ping finds that out without putting a write in doubt. */
  async #live(signal: AbortSignal): Promise<Client> {
    const connecting = this.#connected();
    const client = await connecting;
    if (!client.transport?.sessionId) return client;
    try {
      await client.ping({ signal });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof McpError && error.code === ErrorCode.MethodNotFound) return client;
      // Left open, since other calls may still get their answers.
      this.#forget(connecting);
    }
    return this.#connected();
  }

  #connected(): Promise<Client> {
    if (this.#client) return this.#client;
    const client = new Client({ name, version });
    const connecting: Promise<Client> = client.connect(transportTo(this.server)).then(
      () => client,
      (cause) => {
        this.#forget(connecting);
        const fix = 'url' in this.server ? 'Check its URL and headers' : 'Check that its command runs';
        throw new ServiceError(`Cannot reach the ${labelOf(this.server)}: ${messageOf(cause)}. ${fix}.`, { cause });
      },
    );
    client.onclose = () => this.#forget(connecting);
    this.#client = connecting;
    return connecting;
  }

  #forget(client: Promise<Client>): void {
    if (this.#client === client) this.#client = undefined;
  }
}
