import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '../client/client.js';
import { createClient, createWorker } from '../connect.js';
import { type AnthropicClient, type Config, getCallWindowMs } from '../definitions/config.js';
import type { Endpoints } from '../definitions/endpoints.js';
import type { Job } from '../definitions/job.js';
import { openServices } from '../embedded/services.js';
import { type Emulator, type EmulatorOptions, startEmulator } from './emulator/emulator.js';

export type HarnessOptions = EmulatorOptions & {
  /** By default the harness starts its own PostgreSQL and Temporal. It never uses those named in the environment. */
  endpoints?: Endpoints;
  /** Creates the client that replaces the config's. If this is absent or returns nothing, `api.client()` is used. */
  anthropic?: (api: Emulator) => AnthropicClient | undefined | Promise<AnthropicClient | undefined>;
};

export interface Harness<Jobs extends readonly Job[] = readonly Job[]> {
  client: Client<Jobs>;
  api: Emulator;
  endpoints: Endpoints;
  close(): Promise<void>;
}

/** Runs a config's jobs, with their real tools, against a scripted model. */
export async function startHarness<const Jobs extends readonly Job[]>(
  config: Config<Jobs>,
  { endpoints: customEndpoints, anthropic, ...options }: HarnessOptions,
): Promise<Harness<Jobs>> {
  const cleanups: (() => Promise<void>)[] = [];
  const close = async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  };
  try {
    const api = await startEmulator({ ...clockFor(config), ...options });
    cleanups.push(() => api.close());
    const endpoints = customEndpoints ?? (await startTemporaryServices(cleanups));
    const emulatedConfig = { ...config, anthropic: (await anthropic?.(api)) ?? api.client() };
    const client = await createClient(emulatedConfig, { endpoints });
    cleanups.push(() => client.close());
    const worker = await createWorker(emulatedConfig, { endpoints, logLevel: 'ERROR' });
    cleanups.push(() => worker.stop());
    // If the worker fails, `close` throws the error.
    worker.run().catch(() => {});
    return { client, api, endpoints, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Scales the API's call window (270 s) and container TTL (300 s) by the config's `callWindow` over its default. */
export function clockFor(config: Pick<Config, 'callWindow'>): { callWindow: number; containerTtl: number } {
  const windowMs = getCallWindowMs(config);
  return { callWindow: (windowMs * 270) / 240, containerTtl: (windowMs * 300) / 240 };
}

async function startTemporaryServices(cleanups: (() => Promise<void>)[]): Promise<Endpoints> {
  const directory = await mkdtemp(join(tmpdir(), 'durable-ptc-'));
  cleanups.push(() => rm(directory, { recursive: true, force: true }));
  const { databaseUrl, temporalAddress, release } = await openServices({ directory, notify: console.error });
  cleanups.push(release);
  return { databaseUrl, temporal: { address: temporalAddress } };
}
