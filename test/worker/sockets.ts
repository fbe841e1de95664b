import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

export async function listen(server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export async function findFreePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/** Starts a proxy to a server on loopback, for one test. `disconnect` simulates an outage, and `restore` ends it. */
export async function startProxy(address) {
  const [host, port] = address.split(':');
  const sockets = new Set<Socket>();
  let open = true;
  const server = createServer((downstream) => {
    if (!open) return downstream.destroy();
    const upstream = connect(Number(port), host);
    for (const socket of [downstream, upstream]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => [downstream, upstream].map((end) => end.destroy()));
    }
    return downstream.pipe(upstream).pipe(downstream);
  });
  const disconnect = () => {
    open = false;
    for (const socket of sockets) socket.destroy();
  };
  const restore = () => {
    open = true;
  };
  onTestFinished(() => {
    disconnect();
    server.close();
  });
  return { address: `127.0.0.1:${await listen(server)}`, disconnect, restore };
}
