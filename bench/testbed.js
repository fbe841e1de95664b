import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openServices } from '../dist/embedded/services.js';

/** Starts a temporary PostgreSQL and Temporal, with default durability, and the API that `startApi` returns. */
export async function startTestbed(startApi) {
  const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-bench-'));
  const { databaseUrl, temporalAddress, release } = await openServices({ directory, notify: console.error });
  const api = await startApi();
  const { PATH, HOME } = process.env;
  const env = { PATH, HOME, ...api.env, DURABLE_PTC_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
  const running = new Set();

  /** Starts one of the implementations that the benchmark compares, in its own process. */
  async function startImplementation(name) {
    const child = fork(new URL(`./implementations/${name}.js`, import.meta.url), { env });
    const exited = once(child, 'exit');
    const nextMessage = async () => {
      const [message] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
      if (!message) throw new Error(`The process of the ${name} implementation exited unexpectedly.`);
      return message;
    };
    const implementation = {
      async run(workload) {
        api.drainRequestLog();
        child.send(workload);
        return { ...(await nextMessage()), requests: api.drainRequestLog() };
      },
      async stop() {
        running.delete(implementation);
        if (child.connected) child.disconnect();
        await exited;
      },
    };
    running.add(implementation);
    await nextMessage();
    return implementation;
  }

  async function close() {
    await Promise.all([...running].map((implementation) => implementation.stop()));
    await api.close();
    await release();
    rmSync(directory, { recursive: true, force: true });
  }

  const endpoints = { databaseUrl, temporal: { address: temporalAddress } };
  return { env, endpoints, directory, api, startImplementation, close };
}
