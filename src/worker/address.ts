import { isIP } from 'node:net';
import { messageOf, UsageError } from '../base/errors.js';

/** Either a port, which is opened on loopback, or `IP:port`. */
export type ListenAddress = number | string;

export interface Address {
  host: string;
  port: number;
}

export function parseAddress(address: ListenAddress, purpose: string): Address {
  const [, ip = '127.0.0.1', digits] = /^(?:(.+):)?(\d+)$/.exec(String(address)) ?? [];
  const host = ip.replace(/^\[(.*)\]$/, '$1');
  const port = Number(digits);
  if (isIP(host) && port >= 1 && port <= 65_535) return { host, port };
  throw new UsageError(
    `The ${purpose} address must be a port, or an IP and a port such as 0.0.0.0:9464. It is "${address}".`,
  );
}

export function formatAddress({ host, port }: Address): string {
  return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}

export function createListenError(purpose: string, address: Address, cause: unknown): UsageError {
  return new UsageError(
    `Cannot serve ${purpose} at ${formatAddress(address)} (${messageOf(cause)}). Choose another address.`,
  );
}
