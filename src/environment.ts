import { readFileSync } from 'node:fs';
import { messageOf, UsageError } from './base/errors.js';
import type { Endpoints } from './definitions/endpoints.js';

type Environment = Record<string, string | undefined>;

/** The services that the environment names, or undefined if it names neither. */
export function endpointsFromEnv(env: Environment): Endpoints | undefined {
  const { DURABLE_PTC_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: address } = env;
  if (!databaseUrl && !address) return undefined;
  if (!databaseUrl || !address) {
    const [set, unset] = address
      ? ['TEMPORAL_ADDRESS', 'DURABLE_PTC_DATABASE_URL']
      : ['DURABLE_PTC_DATABASE_URL', 'TEMPORAL_ADDRESS'];
    throw new UsageError(
      `${set} is set, but ${unset} is not. Set both to use your own services, or neither for embedded ones.`,
    );
  }
  if (!/^(postgres(ql)?:\/\/|socket:|\/)/.test(databaseUrl)) {
    throw new UsageError('DURABLE_PTC_DATABASE_URL must look like postgres://user:password@host:5432/database.');
  }
  const metadata = Object.entries(env).flatMap(([name, value]) => {
    const header = /^TEMPORAL_GRPC_META_(.+)/.exec(name)?.[1];
    return header && value ? [[header.toLowerCase().replaceAll('_', '-'), value]] : [];
  });
  const temporal = {
    address,
    namespace: env.TEMPORAL_NAMESPACE || undefined,
    apiKey: env.TEMPORAL_API_KEY || undefined,
    tls: tlsFrom(env),
    metadata: Object.fromEntries(metadata),
  };
  return { databaseUrl, temporal };
}

/** Temporal's standard variables. As in its other tools, an API key or a certificate turns TLS on. */
function tlsFrom(env: Environment): Endpoints['temporal']['tls'] {
  if (/^(false|0)$/i.test(env.TEMPORAL_TLS ?? '')) return false;
  const pem = (name: string): Buffer | undefined => {
    const [data, path] = [env[`TEMPORAL_TLS_${name}_DATA`], env[`TEMPORAL_TLS_${name}_PATH`]];
    try {
      return data ? Buffer.from(data) : path ? readFileSync(path) : undefined;
    } catch (error) {
      throw new UsageError(`TEMPORAL_TLS_${name}_PATH cannot be read (${messageOf(error)}).`);
    }
  };
  const [crt, key, serverRootCACertificate] = ['CLIENT_CERT', 'CLIENT_KEY', 'SERVER_CA_CERT'].map(pem);
  if (!crt !== !key) {
    throw new UsageError('Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH, or neither.');
  }
  const serverNameOverride = env.TEMPORAL_TLS_SERVER_NAME || undefined;
  if (!(crt || serverRootCACertificate || serverNameOverride || env.TEMPORAL_TLS || env.TEMPORAL_API_KEY)) return false;
  return { clientCertPair: crt && key && { crt, key }, serverRootCACertificate, serverNameOverride };
}
