import { expect, test } from 'vitest';
import { endpointsFromEnv } from '../../src/environment.js';

const both = { DURABLE_PTC_DATABASE_URL: 'postgres://db.invalid/journal', TEMPORAL_ADDRESS: 'temporal.invalid:7233' };

test('empty variables name no services', () => {
  expect(endpointsFromEnv({ DURABLE_PTC_DATABASE_URL: '', TEMPORAL_ADDRESS: '' })).toBeUndefined();
});

test.for([
  [{}, { tls: false }],
  [{ TEMPORAL_NAMESPACE: 'audits' }, { namespace: 'audits' }],
  [{ TEMPORAL_API_KEY: 'key' }, { apiKey: 'key', tls: expect.any(Object) }],
  [{ TEMPORAL_API_KEY: 'key', TEMPORAL_TLS: 'false' }, { tls: false }],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_DATA: 'pem' }, { tls: { serverRootCACertificate: Buffer.from('pem') } }],
  [{ TEMPORAL_GRPC_META_X_TEAM: 'audit' }, { metadata: { 'x-team': 'audit' } }],
])("Temporal's standard variables are read: %j", ([env, temporal]) => {
  expect(endpointsFromEnv({ ...both, ...env })?.temporal).toMatchObject(temporal);
});

test.for([
  [{ TEMPORAL_ADDRESS: '' }, /TEMPORAL_ADDRESS is not. Set both/],
  [{ DURABLE_PTC_DATABASE_URL: '' }, /DURABLE_PTC_DATABASE_URL is not. Set both/],
  [{ DURABLE_PTC_DATABASE_URL: 'mysql://db.invalid' }, /must look like postgres:/],
  [{ TEMPORAL_TLS_CLIENT_CERT_DATA: 'pem' }, /Set both TEMPORAL_TLS_CLIENT_CERT_PATH and/],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'missing.pem' }, /TEMPORAL_TLS_SERVER_CA_CERT_PATH cannot be read/],
])('a wrong variable is named: %j', ([env, message]) => {
  expect(() => endpointsFromEnv({ ...both, ...env })).toThrow(message);
});
