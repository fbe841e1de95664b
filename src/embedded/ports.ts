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

/** The ports that a folder had last time, so that its addresses stay good; new ones for any that are taken. */
export async function choosePorts(directory: string): Promise<Ports> {
  const file = join(directory, 'ports.json');
  const last: Partial<Ports> = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  const [postgres, temporal, ui] = await Promise.all([keep(last.postgres), keep(last.temporal), keep(last.ui)]);
  const ports = { postgres, temporal, ui };
  writeWhole(file, JSON.stringify(ports));
  return ports;
}

async function keep(port: number | undefined): Promise<number> {
  const deadline = performance.now() + HANDOVER_MS;
  while (port && performance.now() < deadline) {
    if (await isFree(port)) return port;
    await sleep(20);
  }
  return freePort();
}

const given = new Set<number>();

/** A port below those that the system gives to outgoing connections, so none of them takes it during a restart. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(10_000, 32_768);
    if (given.has(port)) continue;
    given.add(port);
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
