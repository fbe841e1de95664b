import type { ConnectionOptions } from '@temporalio/client';
import { messageOf, ServiceError } from '../base/errors.js';

/** How to connect to the journal's PostgreSQL database and to Temporal. */
export interface Endpoints {
  databaseUrl: string;
  temporal: Pick<ConnectionOptions, 'tls'> & {
    /** Temporal's `host:port`. */
    address: string;
    /** The default is `'default'`. */
    namespace?: string;
    apiKey?: string;
    /** gRPC headers to send with every request. */
    metadata?: Record<string, string>;
  };
}

export function temporalUnreachableError({ temporal }: Endpoints, cause: unknown): ServiceError {
  const fix = temporal.tls
    ? 'Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, and TEMPORAL_API_KEY or the TEMPORAL_TLS variables'
    : 'Start it, or correct TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE';
  return new ServiceError(`Cannot use Temporal at ${temporal.address} (${messageOf(cause)}). ${fix}.`, { cause });
}
