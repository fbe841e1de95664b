import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Anthropic, { type ClientOptions } from '@anthropic-ai/sdk';
import { type Duration, toMilliseconds } from '../../base/duration.js';
import type { Stats } from './container-pool.js';
import type { Fault, Injection } from './faults.js';
import { handleRequest } from './request-handler.js';
import type { LoggedRequest } from './request-log.js';
import { parseSettings, type SettingsInput } from './settings.js';
import { EmulatorState } from './state.js';

export type EmulatorOptions = SettingsInput & { port?: number };

export interface Emulator {
  readonly url: string;
  /** Environment variables that point a child process's Anthropic SDK at the emulator. */
  readonly env: { ANTHROPIC_BASE_URL: string; ANTHROPIC_API_KEY: string };
  /** Every request to `POST /v1/messages`, in order of arrival. */
  readonly requests: readonly LoggedRequest[];
  /** The requests that were rejected for breaking the API's contract. A correct client leaves this empty. */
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

/** Serves the Messages API on loopback, with a script in place of the model and local Python as the container. */
export async function startEmulator({ port = 0, ...options }: EmulatorOptions): Promise<Emulator> {
  const settings = parseSettings(options);
  const state = new EmulatorState(settings);
  // The idle timeout is off, because a busy client could reuse a connection just as the server closes it.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) =>
    handleRequest(state, incoming, outgoing),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const apiKey = settings.apiKey ?? 'emulator-key';
  return {
    url,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: apiKey },
    requests: state.requests,
    malformed: state.malformed,
    stats: state.stats,
    client: (overrides) => new Anthropic({ baseURL: url, apiKey, authToken: null, ...overrides }),
    configure: (changes) => void Object.assign(settings, parseSettings({ ...settings, ...changes })),
    inject: (fault) => state.faults.inject(fault),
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
