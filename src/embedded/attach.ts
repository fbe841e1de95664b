import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { minimalEnvironment } from './child-server.js';
import { connectToSupervisor } from './election.js';
import { EmbeddedError } from './error.js';
import type { Programs } from './programs.js';
import type { ServiceAddresses, StartupResult } from './supervisor.js';

/** A connection to the supervisor, the process that runs PostgreSQL and Temporal while any connection is open. */
export interface Attachment {
  addresses: ServiceAddresses;
  /** Resolves when the supervisor closes the connection or dies. */
  closed: Promise<void>;
  detach(): Promise<void>;
}

// The path leads into dist/ because Node cannot run TypeScript, and a test runner may load this file from src/.
const SUPERVISOR_SCRIPT = fileURLToPath(new URL('../../dist/embedded/supervisor.js', import.meta.url));

/** Connects to the folder's supervisor, starting it if none is running, and waits until both servers are ready. */
export async function attach(directory: string, getPrograms: () => Promise<Programs>): Promise<Attachment> {
  const log = join(directory, 'supervisor.log');
  // A supervisor that is stopping closes the connection without a reply, and the next attempt starts a new one.
  for (let attempt = 0; attempt < 10; attempt++) {
    const existing = await connectToSupervisor(directory);
    const socket = existing ?? (await startSupervisor(directory, await getPrograms(), log));
    if (!socket) continue;
    const closed = new Promise<void>((resolve) => socket.on('error', () => {}).on('close', () => resolve()));
    const line = await readFirstLine(socket);
    if (!line) continue;

    const detach = () => {
      socket.ref().end();
      return closed;
    };
    const result: StartupResult = JSON.parse(line);
    if ('error' in result) {
      await detach();
      throw new EmbeddedError(result.error);
    }
    socket.unref();
    return { addresses: result, closed, detach };
  }
  throw new EmbeddedError(`The embedded services stopped repeatedly during start-up. The cause is in ${log}.`);
}

async function startSupervisor(directory: string, programs: Programs, log: string): Promise<Socket | undefined> {
  const logFd = openSync(log, 'a', 0o600);
  const child = spawn(process.execPath, [SUPERVISOR_SCRIPT, directory, programs.postgres, programs.temporal], {
    cwd: directory,
    env: minimalEnvironment(),
    detached: true,
    stdio: ['pipe', 'pipe', logFd],
  });
  closeSync(logFd);
  await once(child, 'spawn');
  try {
    if (child.stdout) await readFirstLine(child.stdout);
    return await connectToSupervisor(directory);
  } finally {
    child.stdin?.destroy();
    child.stdout?.destroy();
    child.unref();
  }
}

function readFirstLine(stream: Readable): Promise<string | undefined> {
  return new Promise((resolve) => {
    let text = '';
    stream.setEncoding('utf8').on('close', () => resolve(undefined));
    stream.on('data', (chunk) => {
      text += chunk;
      if (text.endsWith('\n')) resolve(text);
    });
  });
}
