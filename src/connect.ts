// The library's two entry points. They import their dependencies lazily, so that a config file loads quickly.

import type { Client } from './client/client.js';
import type { Config } from './definitions/config.js';
import { defineConfig } from './definitions/define-config.js';
import type { Endpoints } from './definitions/endpoints.js';
import type { Job } from './definitions/job.js';
import type { LocatedServices } from './services.js';
import type { Worker, WorkerOptions } from './worker/worker.js';

export interface ConnectOptions {
  /** The default is the services named in the environment, or else the embedded services of the working directory. */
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

async function withServices<Result>(
  config: Config,
  { endpoints }: ConnectOptions,
  open: (services: LocatedServices) => Promise<Result>,
): Promise<Result> {
  defineConfig(config);
  if (endpoints) return open({ endpoints, release: async () => {} });
  const { locateServices } = await import('./services.js');
  const services = await locateServices({ project: process.cwd(), jobs: config.jobs, notify: console.error });
  if (services.embedded) console.error(`durable-ptc: using the embedded services in ${services.embedded.directory}`);
  return open(services).catch(async (error) => {
    await services.release();
    throw error;
  });
}
