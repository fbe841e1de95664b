// The library's two doors. They load what they need when called, so that a config file stays quick to import.

import type { Client } from './client/client.js';
import type { Config } from './definitions/config.js';
import { defineConfig } from './definitions/define-config.js';
import type { Endpoints } from './definitions/endpoints.js';
import type { Job } from './definitions/job.js';
import type { LocatedServices } from './services.js';
import type { Worker, WorkerOptions } from './worker/worker.js';

export interface ConnectOptions {
  /** The default is the environment's, or else the embedded services of the working directory. */
  endpoints?: Endpoints;
}

export async function createClient<const Jobs extends readonly Job[]>(
  config: Config<Jobs>,
  options: ConnectOptions = {},
): Promise<Client<Jobs>> {
  const { openClient } = await import('./client/client.js');
  return withServices(config, options, ({ endpoints, release }) =>
    openClient(config, endpoints, { onClosed: release }),
  );
}

export async function createWorker(config: Config, options: ConnectOptions & WorkerOptions = {}): Promise<Worker> {
  const { openWorker } = await import('./worker/worker.js');
  return withServices(config, options, ({ endpoints, release }) => openWorker(config, endpoints, options, release));
}

async function withServices<Opened>(
  config: Config,
  { endpoints }: ConnectOptions,
  open: (located: LocatedServices) => Promise<Opened>,
): Promise<Opened> {
  defineConfig(config);
  if (endpoints) return open({ endpoints, release: async () => {} });
  const { locateServices } = await import('./services.js');
  const located = await locateServices({ project: process.cwd(), jobs: config.jobs, notify: console.error });
  if (located.embedded) console.error(`durable-ptc: using the embedded services in ${located.embedded.directory}`);
  return open(located).catch(async (error) => {
    await located.release();
    throw error;
  });
}
