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

/** Stands in for Temporal Cloud: TLS with a private CA, and only a client certificate or the API key gets through. */
async function gateway(app) {
  const openssl = (command) => execFileSync('openssl', command.split(' '), { cwd: app.folder, stdio: 'pipe' });
  const issue = (name, more = '') =>
    openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${more}`,
    );
  const leaf = ' -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:temporal.test';
  issue('ca');
  issue('server', leaf);
  issue('client', leaf);
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((name) => readFileSync(app.path(name)));

  const ignore = () => {};
  const seen = new Set<string>();
  const temporal = connect(`http://${app.endpoints.temporal.address}`).on('error', ignore);
  const server = createSecureServer({ ca, cert, key, requestCert: true, rejectUnauthorized: false });
  server.on('stream', (near: any, { authorization, ...headers }) => {
    near.on('error', ignore);
    const by = near.session.socket.authorized ? 'certificate' : authorization === `Bearer ${KEY}` && 'key';
    if (!by) return near.respond(UNAUTHENTICATED, { endStream: true });
    if (String(headers[':path']).endsWith('/PollActivityTaskQueue')) seen.add(`worker by ${by}`);
    if (String(headers[':path']).endsWith('/StartWorkflowExecution'))
      seen.add(`client by ${by}, team ${headers['x-team']}`);

    const far = temporal.request({ ...headers, ':scheme': 'http' }).on('error', ignore);
    let trailers = {};
    far.on('trailers', (received) => {
      trailers = received;
    });
    far.on('response', (response) => {
      if (near.destroyed) return;
      const bare = 'grpc-status' in response;
      near.respond(response, { endStream: bare, waitForTrailers: !bare });
      if (!bare) far.pipe(near);
    });
    near.on('wantTrailers', () => near.sendTrailers(trailers)).on('close', () => far.close(8));
    return near.pipe(far);
  });
  onTestFinished(() => {
    temporal.destroy();
    server.close();
  });
  const trust = {
    TEMPORAL_ADDRESS: `127.0.0.1:${await listen(server)}`,
    TEMPORAL_NAMESPACE: 'default',
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'ca.pem',
    TEMPORAL_GRPC_META_X_TEAM: 'audit',
  };
  return { trust, seen };
}

const CONFIG = 'export default defineConfig({ taskQueue, jobs: [jobWith({})] })';

test.each([
  ['key', { TEMPORAL_API_KEY: KEY }],
  ['certificate', { TEMPORAL_TLS_CLIENT_CERT_PATH: 'client.pem', TEMPORAL_TLS_CLIENT_KEY_PATH: 'client.key' }],
])('a worker and a client reach Temporal over TLS with a %s', async (by, credentials) => {
  const app = await project(CONFIG);
  const { trust, seen } = await gateway(app);
  const env = { ...trust, ...credentials };
  const [worker, { json }] = await Promise.all([
    app.worker(['--log-level', 'debug'], { env }),
    app.run(['run', 'job', '--json'], { env }),
  ]);
  expect(json).toMatchObject({ status: 'completed' });
  expect([...seen].sort()).toEqual([`client by ${by}, team audit`, `worker by ${by}`]);
  expect(worker.output.stderr).not.toMatch(new RegExp(`${KEY}|PRIVATE KEY`));
});

test('a wrong key, or a server that is not trusted, is an error that names the settings', async () => {
  const app = await project(CONFIG);
  const { trust, seen } = await gateway(app);
  const wrongKey = { ...trust, TEMPORAL_API_KEY: 'wrong-key' };
  const untrusted = { ...trust, TEMPORAL_API_KEY: KEY, TEMPORAL_TLS_SERVER_CA_CERT_PATH: undefined };
  const ends = await Promise.all([
    app.run(['worker'], { env: wrongKey }),
    app.run(['run', 'job'], { env: wrongKey }),
    app.run(['worker'], { env: untrusted }),
  ]);
  for (const { code, stderr } of ends) {
    expect(stderr).toMatch(/^Error: Cannot use Temporal at 127\.0\.0\.1.*TEMPORAL_API_KEY/);
    expect(stderr).not.toMatch(new RegExp(`wrong-key|${KEY}`));
    expect(code).toBe(1);
  }
  expect(seen.size).toBe(0);
});
