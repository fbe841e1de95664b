import { expect, test } from 'vitest';
import { endpointsFromEnv } from '../../src/environment.js';

const required = {
  DURABLE_PTC_DATABASE_URL: 'postgres://db.invalid/journal',
  TEMPORAL_ADDRESS: 'temporal.invalid:7233',
};

const readTemporal = (env) => endpointsFromEnv({ ...required, ...env })?.temporal;

test('empty variables count as unset, so the embedded services are used', () => {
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
  expect(readTemporal(env)).toMatchObject(temporal);
});

test('an empty Temporal variable counts as unset', () => {
  const names = ['NAMESPACE', 'API_KEY', 'TLS', 'TLS_SERVER_NAME', 'TLS_CLIENT_CERT_PATH', 'GRPC_META_X_TEAM'];
  const empty = Object.fromEntries(names.map((name) => [`TEMPORAL_${name}`, '']));
  expect(readTemporal(empty)).toEqual({ address: required.TEMPORAL_ADDRESS, tls: false, metadata: {} });
  expect(readTemporal({ ...empty, TEMPORAL_API_KEY: 'key' })?.tls).toEqual({});
});

test.for(['1', 'true', 'True', 'TRUE', 'yes'])('TEMPORAL_TLS=%s turns TLS on', (TEMPORAL_TLS) => {
  expect(readTemporal({ TEMPORAL_TLS })?.tls).toEqual({});
  expect(readTemporal({ TEMPORAL_TLS, TEMPORAL_API_KEY: 'key' })?.tls).toEqual({});
});

test.for(['0', 'false', 'False'])('TEMPORAL_TLS=%s turns TLS off, and no certificate is read', (TEMPORAL_TLS) => {
  expect(readTemporal({ TEMPORAL_TLS, TEMPORAL_TLS_CLIENT_CERT_PATH: 'missing.pem' })?.tls).toBe(false);
});

test("every underscore in a header's name becomes a hyphen", () => {
  expect(readTemporal({ TEMPORAL_GRPC_META_X_COST_CENTRE: 'a_b' })?.metadata).toEqual({ 'x-cost-centre': 'a_b' });
});

test('a _DATA variable takes precedence over its _PATH twin', () => {
  const env = { TEMPORAL_TLS_SERVER_CA_CERT_DATA: 'pem', TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'missing.pem' };
  expect(readTemporal(env)?.tls).toEqual({ serverRootCACertificate: Buffer.from('pem') });
});

test.for([
  [{ TEMPORAL_ADDRESS: '' }, /TEMPORAL_ADDRESS is not. Set both/],
  [{ DURABLE_PTC_DATABASE_URL: '' }, /DURABLE_PTC_DATABASE_URL is not. Set both/],
  [{ DURABLE_PTC_DATABASE_URL: 'mysql://db.invalid' }, /must look like postgres:/],
  [{ TEMPORAL_TLS_CLIENT_CERT_DATA: 'pem' }, /Set both TEMPORAL_TLS_CLIENT_CERT_PATH and/],
  [{ TEMPORAL_TLS_CLIENT_KEY_DATA: 'pem' }, /Set both TEMPORAL_TLS_CLIENT_CERT_PATH and/],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'missing.pem' }, /TEMPORAL_TLS_SERVER_CA_CERT_PATH cannot be read/],
])('the error names the variable that is wrong: %j', ([env, message]) => {
  expect(() => endpointsFromEnv({ ...required, ...env })).toThrow(message);
});
