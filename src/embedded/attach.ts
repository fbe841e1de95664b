import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { minimalEnvironment } from './child-server.js';
import { dialSupervisor } from './election.js';
import { EmbeddedError } from './error.js';
import type { Programs } from './programs.js';

export interface Addresses {
  databaseUrl: string;
  temporalAddress: string;
  uiUrl: string;
}

export type Greeting = Addresses | { error: string };

export interface Attachment {
  addresses: Addresses;
  /** Settles when the supervisor has let go of this user, or has died. */
  closed: Promise<void>;
  detach(): Promise<void>;
}

// Node runs the compiled file, also when a test runner has loaded this one from src/.
const SUPERVISOR = fileURLToPath(new URL('../../dist/embedded/supervisor.js', import.meta.url));

/** Becomes a user of the folder's servers, and starts them if nobody has. */
export async function attach(directory: string, programs: () => Promise<Programs>): Promise<Attachment> {
  const log = join(directory, 'supervisor.log');
  // A supervisor that is stopping closes the connection without a greeting, and the next attempt starts a new one.
  for (let attempt = 0; attempt < 10; attempt++) {
    const socket = (await dialSupervisor(directory)) ?? (await startSupervisor(directory, await programs(), log));
    if (!socket) continue;
    const closed = new Promise<void>((settle) => socket.on('error', () => {}).on('close', () => settle()));
    const line = await firstLine(socket);
    if (!line) continue;

    const detach = () => {
      socket.ref().end();
      return closed;
    };
    const greeting: Greeting = JSON.parse(line);
    if ('error' in greeting) {
      await detach();
      throw new EmbeddedError(greeting.error);
    }
    socket.unref();
    return { addresses: greeting, closed, detach };
  }
  throw new EmbeddedError(`The embedded services keep stopping as they start. The cause is in ${log}.`);
}

async function startSupervisor(directory: string, programs: Programs, log: string): Promise<Socket | undefined> {
  const logFile = openSync(log, 'a', 0o600);
  const child = spawn(process.execPath, [SUPERVISOR, directory, programs.postgres, programs.temporal], {
    cwd: directory,
    env: minimalEnvironment(),
    detached: true,
    stdio: ['pipe', 'pipe', logFile],
  });
  closeSync(logFile);
  await once(child, 'spawn');
  try {
    if (child.stdout) await firstLine(child.stdout);
    return await dialSupervisor(directory);
  } finally {
    child.stdin?.destroy();
    child.stdout?.destroy();
    child.unref();
  }
}

function firstLine(stream: Readable): Promise<string | undefined> {
  return new Promise((settle) => {
    let text = '';
    stream.setEncoding('utf8').on('close', () => settle(undefined));
    stream.on('data', (chunk) => {
      text += chunk;
      if (text.endsWith('\n')) settle(text);
    });
  });
}
