// One PostgreSQL, one Temporal and one API stand-in, with default durability, and a process for each peer.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openServices } from '../dist/embedded/services.js';
import { startStandIn } from './stand-in.js';

export async function openArena() {
  const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-bench-'));
  const services = await openServices({ directory, notify: console.error });
  const api = await startStandIn();
  const { PATH, HOME } = process.env;
  const addresses = { DURABLE_PTC_DATABASE_URL: services.databaseUrl, TEMPORAL_ADDRESS: services.temporalAddress };
  const env = { PATH, HOME, ...api.env, ...addresses };
  const peers = new Set();

  async function startPeer(name, execArgv = []) {
    const child = fork(new URL(`./peers/${name}.js`, import.meta.url), { env, execArgv });
    const exited = once(child, 'exit');
    const reply = async () => {
      const [message] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
      if (!message) throw new Error(`The peer ${name} has ended.`);
      return message;
    };
    const peer = {
      async do(work) {
        api.takeLog();
        child.send(work);
        return { ...(await reply()), requests: api.takeLog() };
      },
      async stop() {
        peers.delete(peer);
        if (child.connected) child.disconnect();
        await exited;
      },
    };
    peers.add(peer);
    await reply();
    return peer;
  }

  async function close() {
    await Promise.all([...peers].map((peer) => peer.stop()));
    api.close();
    await services.release();
    rmSync(directory, { recursive: true, force: true });
  }

  const endpoints = { databaseUrl: services.databaseUrl, temporal: { address: services.temporalAddress } };
  return { env, endpoints, directory, api, startPeer, close };
}
