import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Anthropic, { type ClientOptions } from '@anthropic-ai/sdk';
import { type Duration, toMilliseconds } from '../../base/duration.js';
import type { Stats } from './containers.js';
import { Endpoints } from './endpoints.js';
import type { Fault, Injection } from './faults.js';
import type { LoggedRequest } from './log.js';
import { parseSettings, type SettingsInput } from './settings.js';
import { createState } from './state.js';

export type EmulatorOptions = SettingsInput & { port?: number };

export interface Emulator {
  readonly url: string;
  /** Aims the SDK of a child process at the emulator. */
  readonly env: { ANTHROPIC_BASE_URL: string; ANTHROPIC_API_KEY: string };
  /** Every request for a message, in order of arrival. */
  readonly requests: readonly LoggedRequest[];
  /** Those that were refused for breaking the API's contract. A correct client leaves this empty. */
  readonly malformed: readonly LoggedRequest[];
  readonly stats: Readonly<Stats>;
  client(options?: ClientOptions): Anthropic;
  /** Changes settings from the next request on. */
  configure(changes: Partial<SettingsInput>): void;
  inject(fault: Fault): Injection;
  /** Moves the API's clock forward, and with it the `Date` header. */
  advance(duration: Duration): void;
  killContainers(): Promise<void>;
  forgetThreads(): void;
  close(): Promise<void>;
}

/** Serves the Messages API on loopback, with a script for the model and this machine's Python for the container. */
export async function startEmulator({ port = 0, ...options }: EmulatorOptions): Promise<Emulator> {
  const settings = parseSettings(options);
  const state = createState(settings);
  const endpoints = new Endpoints(state);
  // With no idle timeout, a busy client cannot reuse a connection at the moment that the server drops it.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => endpoints.serve(incoming, outgoing));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const apiKey = settings.apiKey ?? 'emulator-key';
  return {
    url,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: apiKey },
    requests: endpoints.requests,
    malformed: endpoints.malformed,
    stats: state.stats,
    client: (overrides) => new Anthropic({ baseURL: url, apiKey, authToken: null, ...overrides }),
    configure: (changes) => void Object.assign(settings, parseSettings({ ...settings, ...changes })),
    inject: (fault) => endpoints.faults.inject(fault),
    advance: (duration) => state.clock.advance(toMilliseconds(duration)),
    killContainers: () => state.containers.kill(),
    forgetThreads: () => state.threads.clear(),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await Promise.all([closed, state.containers.close()]);
    },
  };
}
