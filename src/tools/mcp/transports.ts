import { ChildProcess, spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { SIZE_LIMITS } from '../../definitions/size-limits.js';
import type { McpServer } from './server.js';

/** Returns a transport that lets this process exit when idle. During a request, the SDK's timer prevents an exit. */
export function createTransport(server: McpServer): Transport {
  // The buffer is this large because a message can contain its result twice: as escaped text and as structured content.
  if ('command' in server) return new BackgroundTransport({ ...server, maxBufferSize: 3 * SIZE_LIMITS.result });
  const requestInit = { headers: server.headers };
  return new StreamableHTTPClientTransport(new URL(server.url), { requestInit, fetch: fetchWithoutNotifications });
}

/** Fakes a 405 for the notification stream, which would keep this process alive. Other requests are sent as usual. */
async function fetchWithoutNotifications(url: string | URL, init?: RequestInit): Promise<Response> {
  const opensNotificationStream = init?.method === 'GET' && !new Headers(init.headers).has('last-event-id');
  return opensNotificationStream ? new Response(null, { status: 405 }) : fetch(url, init);
}

class BackgroundTransport extends StdioClientTransport {
  override async start(): Promise<void> {
    await super.start();
    // The SDK does not expose its child process.
    const child: unknown = Reflect.get(this, '_process');
    if (!(child instanceof ChildProcess)) return;
    unrefProcess(child);
    // On Windows, child processes already exit when Node does.
    if (process.platform !== 'win32') killWhenParentExits(child);
  }
}

/**
 * Not every server exits when its stdin closes, and no exit handler runs if this process gets SIGKILL. So a shell
 * waits for its own stdin to close, which happens however this process ends, and then kills the server.
 */
function killWhenParentExits(child: ChildProcess): void {
  const script = `trap '' HUP INT TERM; read _; kill ${child.pid}`;
  const watcher = spawn('/bin/sh', ['-c', script], { stdio: ['pipe', 'ignore', 'ignore'] });
  // If there is no /bin/sh, the server still sees its stdin close.
  watcher.on('error', () => {});
  child.once('exit', () => watcher.kill('SIGKILL'));
  unrefProcess(watcher);
}

function unrefProcess(child: ChildProcess): void {
  child.unref();
  for (const pipe of child.stdio) if (pipe instanceof Socket) pipe.unref();
}
