import { randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EmbeddedError } from './error.js';
import { writeFileAtomically } from './folder.js';

/** How long to wait for the servers of a killed supervisor to release their ports. */
const PORT_RELEASE_TIMEOUT_MS = 2000;

/** These ports were chosen recently. They may look free only because their servers have not bound them yet. */
let reservedPorts: number[] = [];

/** Returns the ports that the folder used last time, so that its addresses stay valid. A port in use is replaced. */
export async function choosePorts(directory: string): Promise<{ postgres: number; temporal: number; ui: number }> {
  const file = join(directory, 'ports');
  const saved = existsSync(file) ? readFileSync(file, 'utf8').split(' ').map(Number) : [];
  reservedPorts.push(...saved);
  const [postgres, temporal, ui] = await Promise.all([reusePort(saved[0]), reusePort(saved[1]), reusePort(saved[2])]);
  writeFileAtomically(file, `${postgres} ${temporal} ${ui}\n`);
  return { postgres, temporal, ui };
}

/** Returns `port` if it becomes free in time, and otherwise a new port. */
async function reusePort(port: number | undefined): Promise<number> {
  const deadline = performance.now() + PORT_RELEASE_TIMEOUT_MS;
  while (port && performance.now() < deadline) {
    if (await isFree(port)) return port;
    await sleep(20);
  }
  return findFreePort();
}

/** Picks a port below the ephemeral range, so that no outgoing connection takes it while its server restarts. */
export async function findFreePort(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(10_000, 32_768);
    if (reservedPorts.includes(port)) continue;
    reservedPorts = [port, ...reservedPorts.slice(0, 100)];
    if (await isFree(port)) return port;
  }
  throw new EmbeddedError('No port can be opened on 127.0.0.1. Allow this user to listen on the loopback interface.');
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer((socket) => socket.destroy()).on('error', () => resolve(false));
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
}
