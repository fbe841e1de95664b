import { ChildProcess, spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { SIZE_LIMITS } from '../../definitions/size-limits.js';
import type { McpServer } from './server.js';

/** A transport that does not keep this process alive. While a request is open, its timer does. */
export function transportTo(server: McpServer): Transport {
  // A message can hold its result twice: as text, with escapes, and as structured content.
  if ('command' in server) return new BackgroundTransport({ ...server, maxBufferSize: 3 * SIZE_LIMITS.result });
  const requestInit = { headers: server.headers };
  return new StreamableHTTPClientTransport(new URL(server.url), { requestInit, fetch: fetchWithoutListening });
}

/** Declines the standing stream of notifications, as a server may. A GET that resumes a call's stream goes through. */
async function fetchWithoutListening(url: string | URL, init?: RequestInit): Promise<Response> {
  const listens = init?.method === 'GET' && !new Headers(init.headers).has('last-event-id');
  return listens ? new Response(null, { status: 405 }) : fetch(url, init);
}

class BackgroundTransport extends StdioClientTransport {
  override async start(): Promise<void> {
    await super.start();
    // The SDK has no public way to its child.
    const child: unknown = Reflect.get(this, '_process');
    if (!(child instanceof ChildProcess)) return;
    release(child);
    // On Windows, Node's children end with it anyway.
    if (process.platform !== 'win32') endWithThisProcess(child);
  }
}

/** Not every server exits when its input closes, and no handler of ours runs on SIGKILL. A pipe closes in any case. */
function endWithThisProcess(child: ChildProcess): void {
  const script = `trap '' HUP INT TERM; read _; kill ${child.pid}`;
  const watcher = spawn('/bin/sh', ['-c', script], { stdio: ['pipe', 'ignore', 'ignore'] });
  // With no shell, the server still sees its input close.
  watcher.on('error', () => {});
  child.once('exit', () => watcher.kill('SIGKILL'));
  release(watcher);
}

function release(child: ChildProcess): void {
  child.unref();
  for (const pipe of child.stdio) if (pipe instanceof Socket) pipe.unref();
}
