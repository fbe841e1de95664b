import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Address, cannotListen } from './address.js';

/** A service that takes longer to answer counts as down. */
const PATIENCE_MS = 3000;

/** By name. Each gives false, or throws, if what it checks is unwell. */
export type Checks = Record<string, () => unknown>;

/**
 * `/livez` answers while the process does, since a restart mends no outage. `/readyz` runs the checks. Neither
 * says more than which failed. Returns the function that stops the server.
 */
export async function serveHealth(address: Address, checks: Checks): Promise<() => Promise<void>> {
  const probes = Object.entries(checks).map(([name, check]) => ({ name, probe: probeOf(check) }));
  const server = createServer(async (request, response) => {
    const path = request.url?.split('?')[0];
    if (path !== '/livez' && path !== '/readyz') return response.writeHead(404).end('Try /livez or /readyz.\n');
    const due = path === '/readyz' ? probes : [];
    const results = await Promise.all(due.map(async ({ name, probe }) => [name, await probe()] as const));
    const ok = results.every(([, passed]) => passed);
    response.writeHead(ok ? 200 : 503, { 'content-type': 'application/json', 'cache-control': 'no-store' });
    return response.end(`${JSON.stringify({ ok, ...Object.fromEntries(results) })}\n`);
  });
  await once(server.listen(address.port, address.host), 'listening').catch((error) => {
    throw cannotListen('health checks', address, error);
  });
  return async () => {
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
  };
}

/** Requests share a check that is under way, so that a hung service does not collect them. */
function probeOf(check: () => unknown): () => Promise<boolean> {
  let underway: Promise<boolean> | undefined;
  return () => {
    underway ??= Promise.resolve()
      .then(check)
      .then((result) => result !== false)
      .catch(() => false)
      .finally(() => {
        underway = undefined;
      });
    return Promise.race([underway, sleep(PATIENCE_MS, false, { ref: false })]);
  };
}
