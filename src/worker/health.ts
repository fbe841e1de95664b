import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Address, createListenError } from './address.js';

/** A service that takes longer to answer counts as down. */
const CHECK_TIMEOUT_MS = 3000;

/** A check fails if it returns false or throws. */
type Check = () => unknown;

/**
 * Serves `/livez`, which always succeeds because restarting the worker cannot fix an outage, and `/readyz`, which runs
 * the checks. A response shows which checks failed, but not why. Returns a function that stops the server.
 */
export async function serveHealth(address: Address, checks: Record<string, Check>): Promise<() => Promise<void>> {
  const probes = Object.entries(checks).map(([name, check]) => ({ name, probe: createProbe(check) }));
  const server = createServer(async (request, response) => {
    const path = request.url?.split('?')[0];
    if (path !== '/livez' && path !== '/readyz') return response.writeHead(404).end('Try /livez or /readyz.\n');
    const selected = path === '/readyz' ? probes : [];
    const results = await Promise.all(selected.map(async ({ name, probe }) => [name, await probe()] as const));
    const ok = results.every(([, passed]) => passed);
    response.writeHead(ok ? 200 : 503, { 'content-type': 'application/json', 'cache-control': 'no-store' });
    return response.end(`${JSON.stringify({ ok, ...Object.fromEntries(results) })}\n`);
  });
  await once(server.listen(address.port, address.host), 'listening').catch((error) => {
    throw createListenError('health checks', address, error);
  });
  return async () => {
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
  };
}

/** Concurrent requests share one check, so that checks do not pile up on a service that hangs. */
function createProbe(check: Check): () => Promise<boolean> {
  let inFlight: Promise<boolean> | undefined;
  return () => {
    inFlight ??= Promise.resolve()
      .then(check)
      .then((result) => result !== false)
      .catch(() => false)
      .finally(() => {
        inFlight = undefined;
      });
    return Promise.race([inFlight, sleep(CHECK_TIMEOUT_MS, false, { ref: false })]);
  };
}
