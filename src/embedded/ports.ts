import { randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EmbeddedError } from './error.js';
import { writeWhole } from './folder.js';

export interface Ports {
  postgres: number;
  temporal: number;
  ui: number;
}

/** How long the servers of a killed supervisor get to let go of their ports. */
const HANDOVER_MS = 2000;

/** The ports given out lately, which their servers may not have bound yet. */
let given: number[] = [];

/** The ports that a folder had last time, so that its addresses stay good; new ones for any that are taken. */
export async function choosePorts(directory: string): Promise<Ports> {
  const file = join(directory, 'ports');
  const last = existsSync(file) ? readFileSync(file, 'utf8').split(' ').map(Number) : [];
  given.push(...last);
  const [postgres, temporal, ui] = await Promise.all([keep(last[0]), keep(last[1]), keep(last[2])]);
  writeWhole(file, `${postgres} ${temporal} ${ui}\n`);
  return { postgres, temporal, ui };
}

async function keep(port: number | undefined): Promise<number> {
  const deadline = performance.now() + HANDOVER_MS;
  while (port && performance.now() < deadline) {
    if (await isFree(port)) return port;
    await sleep(20);
  }
  return freePort();
}

/** A port below those that the system gives to outgoing connections, so none of them takes it during a restart. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(10_000, 32_768);
    if (given.includes(port)) continue;
    given = [port, ...given.slice(0, 100)];
    if (await isFree(port)) return port;
  }
  throw new EmbeddedError('No port can be opened on 127.0.0.1. Allow this user to listen on the loopback interface.');
}

function isFree(port: number): Promise<boolean> {
  return new Promise((settle) => {
    const probe = createServer((socket) => socket.destroy()).on('error', () => settle(false));
    probe.listen(port, '127.0.0.1', () => probe.close(() => settle(true)));
  });
}
