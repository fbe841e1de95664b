import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '../client/client.js';
import { createClient, createWorker } from '../connect.js';
import { type AnthropicClient, type Config, callWindowOf } from '../definitions/config.js';
import type { Endpoints } from '../definitions/endpoints.js';
import type { Job } from '../definitions/job.js';
import { openServices } from '../embedded/services.js';
import { type Emulator, type EmulatorOptions, startEmulator } from './emulator/emulator.js';

export type HarnessOptions = EmulatorOptions & {
  /** The default is a new PostgreSQL and Temporal, which go with the harness. The environment's are never used. */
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
  { endpoints: given, anthropic, ...options }: HarnessOptions,
): Promise<Harness<Jobs>> {
  const closers: (() => Promise<void>)[] = [];
  const close = async () => {
    for (const closer of closers.splice(0).reverse()) await closer();
  };
  try {
    const api = await startEmulator({ ...clockFor(config), ...options });
    closers.push(() => api.close());
    const endpoints = given ?? (await throwawayServices(closers));
    const emulated = { ...config, anthropic: (await anthropic?.(api)) ?? api.client() };
    const client = await createClient(emulated, { endpoints });
    closers.push(() => client.close());
    const worker = await createWorker(emulated, { endpoints, logLevel: 'ERROR' });
    closers.push(() => worker.stop());
    // A failure comes out of `close`.
    worker.run().catch(() => {});
    return { client, api, endpoints, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The API's 270 and 300 seconds, shrunk as the config has shrunk its four minutes. */
export function clockFor(config: Pick<Config, 'callWindow'>): { callWindow: number; containerTtl: number } {
  const window = callWindowOf(config);
  return { callWindow: (window * 270) / 240, containerTtl: (window * 300) / 240 };
}

async function throwawayServices(closers: (() => Promise<void>)[]): Promise<Endpoints> {
  const directory = await mkdtemp(join(tmpdir(), 'durable-ptc-'));
  closers.push(() => rm(directory, { recursive: true, force: true }));
  const { databaseUrl, temporalAddress, release } = await openServices({ directory, notify: console.error });
  closers.push(release);
  return { databaseUrl, temporal: { address: temporalAddress } };
}
