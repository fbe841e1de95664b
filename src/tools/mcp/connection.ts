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
import { MAX_TIMER_MS } from '../../base/timeout.js';
import { describeServer, type McpServer } from './server.js';
import { createTransport } from './transports.js';

const { name, version } = createRequire(import.meta.url)('../../../package.json');

/**
 * A connection to one MCP server. It reconnects if the server has gone away, but never sends a call twice.
 * It avoids the SDK's `callTool`, which uses one error code for both an invalid result and invalid arguments.
 */
export class Connection {
  #client?: Promise<Client>;

  constructor(private readonly server: McpServer) {}

  async listTools(): Promise<McpTool[]> {
    const client = await this.#getClient();
    const tools: McpTool[] = [];
    const seenCursors = new Set<string | undefined>();
    let cursor: string | undefined;
    do {
      if (seenCursors.has(cursor)) {
        throw new ServiceError(`The ${describeServer(this.server)} returns the same page of tools twice.`);
      }
      seenCursors.add(cursor);
      const page = await client.request({ method: 'tools/list', params: { cursor } }, ListToolsResultSchema);
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);
    return tools;
  }

  async callTool(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const client = await this.#getLiveClient(signal);
    const request = { method: 'tools/call', params: { name, arguments: input } } as const;
    try {
      // The SDK's one-minute timeout is turned off, since the tool's own timeout aborts `signal`.
      return await client.request(request, CallToolResultSchema, { signal, timeout: MAX_TIMER_MS });
    } catch (error) {
      signal.throwIfAborted();
      // Some servers report invalid arguments as a protocol error, and others as a result with `isError`.
      if (!(error instanceof McpError && error.code === ErrorCode.InvalidParams)) throw error;
      return { isError: true, content: [{ type: 'text', text: error.message }] };
    }
  }

  /** Pings first, since a restarted HTTP server has lost the session, and a write that failed would be in doubt. */
  async #getLiveClient(signal: AbortSignal): Promise<Client> {
    const connecting = this.#getClient();
    const client = await connecting;
    if (!client.transport?.sessionId) return client;
    try {
      await client.ping({ signal });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof McpError && error.code === ErrorCode.MethodNotFound) return client;
      // The old client is not closed, because its other calls may still get their responses.
      this.#discardClient(connecting);
    }
    return this.#getClient();
  }

  #getClient(): Promise<Client> {
    if (this.#client) return this.#client;
    const client = new Client({ name, version });
    const connecting: Promise<Client> = client.connect(createTransport(this.server)).then(
      () => client,
      (cause) => {
        this.#discardClient(connecting);
        const fix = 'url' in this.server ? 'Check its URL and headers' : 'Check that its command runs';
        const message = `Cannot reach the ${describeServer(this.server)}: ${messageOf(cause)}. ${fix}.`;
        throw new ServiceError(message, { cause });
      },
    );
    client.onclose = () => this.#discardClient(connecting);
    this.#client = connecting;
    return connecting;
  }

  #discardClient(client: Promise<Client>): void {
    if (this.#client === client) this.#client = undefined;
  }
}
