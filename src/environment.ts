import * as envconfig from '@temporalio/envconfig';
import { messageOf, UsageError } from './base/errors.js';
import type { Endpoints } from './definitions/endpoints.js';

type Environment = Record<string, string | undefined>;

/** Returns the services named in the environment, or undefined if it names neither PostgreSQL nor Temporal. */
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
  const profile = envconfig.loadClientConfigProfile({ disableFile: true, overrideEnvVars: normalize(env) });
  const { namespace, apiKey, grpcMeta = {} } = profile;
  // envconfig replaces only the first underscore in a header's name.
  const headers = Object.entries(grpcMeta).map(([name, value]) => [name.replaceAll('_', '-'), value]);
  const temporal = { address, namespace, apiKey, tls: loadTls(profile), metadata: Object.fromEntries(headers) };
  return { databaseUrl, temporal };
}

function normalize(env: Environment): Record<string, string> {
  // envconfig treats an empty variable as set, and throws if a TLS setting has both a `_PATH` and a `_DATA` variable.
  const hasDataForm = (name: string) => /^TEMPORAL_TLS_.+_PATH$/.test(name) && env[name.replace(/PATH$/, 'DATA')];
  const variables = Object.fromEntries(Object.entries(env).filter(([name, value]) => value && !hasDataForm(name)));
  // envconfig turns TLS off for any value but "1" or "true", so "True" would send an API key unencrypted.
  if (variables.TEMPORAL_TLS) variables.TEMPORAL_TLS = String(!/^(false|0)$/i.test(variables.TEMPORAL_TLS));
  return variables as Record<string, string>;
}

/** As in Temporal's other tools, an API key or any TLS setting turns TLS on. */
function loadTls({ apiKey, tls = {} }: envconfig.ClientConfigProfile): Endpoints['temporal']['tls'] {
  if (tls.disabled || (!apiKey && Object.keys(tls).length === 0)) return false;
  const crt = loadPem('CLIENT_CERT', tls.clientCert);
  const key = loadPem('CLIENT_KEY', tls.clientKey);
  const serverRootCACertificate = loadPem('SERVER_CA_CERT', tls.serverCACert);
  // envconfig's own conversion silently ignores a certificate without its key.
  if (!crt !== !key) {
    throw new UsageError('Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH, or neither.');
  }
  return { clientCertPair: crt && key && { crt, key }, serverRootCACertificate, serverNameOverride: tls.serverName };
}

function loadPem(name: string, source?: envconfig.ConfigDataSource): Buffer | undefined {
  try {
    const bytes = envconfig.loadConfigData(source);
    return bytes && Buffer.from(bytes);
  } catch (error) {
    throw new UsageError(`TEMPORAL_TLS_${name}_PATH cannot be read (${messageOf(error)}).`);
  }
}
