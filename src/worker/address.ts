import { isIP } from 'node:net';
import { messageOf, UsageError } from '../base/errors.js';

/** A port on loopback, or `IP:port`. */
export type Listen = number | string;

export interface Address {
  host: string;
  port: number;
}

export function addressOf(listen: Listen, what: string): Address {
  const [, ip = '127.0.0.1', digits] = /^(?:(.+):)?(\d+)$/.exec(String(listen)) ?? [];
  const host = ip.replace(/^\[(.*)\]$/, '$1');
  const port = Number(digits);
  if (isIP(host) && port >= 1 && port <= 65_535) return { host, port };
  throw new UsageError(
    `The ${what} address must be a port, or an IP and a port such as 0.0.0.0:9464. It is "${listen}".`,
  );
}

export function formatAddress({ host, port }: Address): string {
  return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}

export function cannotListen(what: string, address: Address, cause: unknown): UsageError {
  return new UsageError(
    `Cannot serve ${what} at ${formatAddress(address)} (${messageOf(cause)}). Choose another address.`,
  );
}
