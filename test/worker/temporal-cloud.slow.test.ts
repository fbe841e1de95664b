import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../support/cli.js';
import { listen } from './sockets.js';

const KEY = 'dummy-temporal-key';
const UNAUTHENTICATED = {
  ':status': 200,
  'content-type': 'application/grpc',
  'grpc-status': '16',
  'grpc-message': 'Bad key',
};

/** Starts a fake Temporal Cloud: a TLS proxy with a private CA, which requires a client certificate or the API key. */
async function startFakeCloud(app) {
  const openssl = (command) => execFileSync('openssl', command.split(' '), { cwd: app.folder, stdio: 'pipe' });
  const issueCertificate = (name, extraFlags = '') =>
    openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${extraFlags}`,
    );
  const leafFlags =
    ' -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:temporal.test';
  issueCertificate('ca');
  issueCertificate('server', leafFlags);
  issueCertificate('client', leafFlags);
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((name) => readFileSync(app.path(name)));

  const ignore = () => {};
  const authenticated = new Set<string>();
  const temporal = connect(`http://${app.endpoints.temporal.address}`).on('error', ignore);
  const server = createSecureServer({ ca, cert, key, requestCert: true, rejectUnauthorized: false });
  server.on('stream', (downstream: any, { authorization, ...headers }) => {
    downstream.on('error', ignore);
    const method = downstream.session.socket.authorized ? 'certificate' : authorization === `Bearer ${KEY}` && 'key';
    if (!method) return downstream.respond(UNAUTHENTICATED, { endStream: true });
    if (String(headers[':path']).endsWith('/PollActivityTaskQueue')) authenticated.add(`worker by ${method}`);
    if (String(headers[':path']).endsWith('/StartWorkflowExecution'))
      authenticated.add(`client by ${method}, team ${headers['x-team']}`);

    const upstream = temporal.request({ ...headers, ':scheme': 'http' }).on('error', ignore);
    let trailers = {};
    upstream.on('trailers', (received) => {
      trailers = received;
    });
    upstream.on('response', (response) => {
      if (downstream.destroyed) return;
      const hasNoBody = 'grpc-status' in response;
      downstream.respond(response, { endStream: hasNoBody, waitForTrailers: !hasNoBody });
      if (!hasNoBody) upstream.pipe(downstream);
    });
    downstream.on('wantTrailers', () => downstream.sendTrailers(trailers)).on('close', () => upstream.close(8));
    return downstream.pipe(upstream);
  });
  onTestFinished(() => {
    temporal.destroy();
    server.close();
  });
  const tlsEnv = {
    TEMPORAL_ADDRESS: `127.0.0.1:${await listen(server)}`,
    TEMPORAL_NAMESPACE: 'default',
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'ca.pem',
    TEMPORAL_GRPC_META_X_TEAM: 'audit',
  };
  return { tlsEnv, authenticated };
}

const CONFIG = 'export default defineConfig({ taskQueue, jobs: [jobWith({})] })';

test.each([
  ['key', { TEMPORAL_API_KEY: KEY }],
  ['certificate', { TEMPORAL_TLS_CLIENT_CERT_PATH: 'client.pem', TEMPORAL_TLS_CLIENT_KEY_PATH: 'client.key' }],
])('a worker and a client reach Temporal over TLS with a %s', async (method, credentials) => {
  const app = await project(CONFIG);
  const { tlsEnv, authenticated } = await startFakeCloud(app);
  const env = { ...tlsEnv, ...credentials };
  const [worker, { json }] = await Promise.all([
    app.worker(['--log-level', 'debug'], { env }),
    app.run(['run', 'job', '--json'], { env }),
  ]);
  expect(json).toMatchObject({ status: 'completed' });
  expect([...authenticated].sort()).toEqual([`client by ${method}, team audit`, `worker by ${method}`]);
  expect(worker.output.stderr).not.toMatch(new RegExp(`${KEY}|PRIVATE KEY`));
});

test('a wrong key or an untrusted server causes an error that names the settings to check', async () => {
  const app = await project(CONFIG);
  const { tlsEnv, authenticated } = await startFakeCloud(app);
  const wrongKey = { ...tlsEnv, TEMPORAL_API_KEY: 'wrong-key' };
  const untrusted = { ...tlsEnv, TEMPORAL_API_KEY: KEY, TEMPORAL_TLS_SERVER_CA_CERT_PATH: undefined };
  const results = await Promise.all([
    app.run(['worker'], { env: wrongKey }),
    app.run(['run', 'job'], { env: wrongKey }),
    app.run(['worker'], { env: untrusted }),
  ]);
  for (const { code, stderr } of results) {
    expect(stderr).toMatch(/^Error: Cannot use Temporal at 127\.0\.0\.1.*TEMPORAL_API_KEY/);
    expect(stderr).not.toMatch(new RegExp(`wrong-key|${KEY}`));
    expect(code).toBe(1);
  }
  expect(authenticated.size).toBe(0);
});
