// This script is a detached process that runs a folder's servers for as long as any client is connected to it.
// The connection of the last client to leave is closed only after the servers have stopped.
import { createServer, type Socket } from 'node:net';
import { messageOf } from '../base/errors.js';
import { tryBecomeSupervisor } from './election.js';
import { EmbeddedError } from './error.js';
import { keepAlive } from './keep-alive.js';
import { choosePorts } from './ports.js';
import { readDataVersion, startPostgres, waitForShutdown } from './postgres.js';
import { startTemporal } from './temporal.js';

export interface ServiceAddresses {
  databaseUrl: string;
  temporalAddress: string;
  uiUrl: string;
}

/** Each client receives this as one line of JSON, once both servers are ready or either has failed to start. */
export type StartupResult = ServiceAddresses | { error: string };

const [directory = '', postgresProgram = '', temporalProgram = ''] = process.argv.slice(2);

async function startServers() {
  await waitForShutdown(directory);
  const ports = await choosePorts(directory);
  let hadData = false;
  const postgres = keepAlive(async () => {
    // Replacing a lost journal with an empty one would let a running job repeat its writes.
    if (hadData && !readDataVersion(directory)) {
      throw new EmbeddedError(`The database in ${directory} was deleted while in use. Stop the commands that use it.`);
    }
    const server = await startPostgres({ program: postgresProgram, directory, port: ports.postgres });
    hadData = true;
    return server;
  });
  const temporal = keepAlive(() =>
    startTemporal({ program: temporalProgram, directory, port: ports.temporal, uiPort: ports.ui }),
  );
  return { postgres, temporal };
}

const clients = new Set<Socket>();
let startup: ReturnType<typeof startServers> | undefined;
let state: 'candidate' | 'serving' | 'stopping' = 'candidate';

async function waitForServers(): Promise<StartupResult> {
  try {
    startup ??= startServers();
    const servers = await startup;
    const [postgres, temporal] = await Promise.all([servers.postgres.current(), servers.temporal.current()]);
    return { databaseUrl: postgres.url, temporalAddress: temporal.address, uiUrl: temporal.uiUrl };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

async function stop(): Promise<void> {
  state = 'stopping';
  const servers = await startup?.catch(() => undefined);
  await Promise.all([servers?.postgres.stop(), servers?.temporal.stop()]);
  process.exit();
}

function addClient(client: Socket): void {
  const removeClient = () => {
    if (!clients.delete(client)) return;
    if (clients.size > 0) client.destroy();
    else void stop();
  };
  clients.add(client);
  client.on('end', removeClient).on('error', removeClient).resume();
}

const listener = createServer({ allowHalfOpen: true }, async (socket) => {
  if (state === 'candidate') return void socket.destroy();
  // A client that connects during shutdown waits for this process to exit, and then starts a new supervisor.
  if (state === 'stopping') return void socket.on('error', () => {});
  addClient(socket);
  socket.write(`${JSON.stringify(await waitForServers())}\n`);
});

if (!(await tryBecomeSupervisor(directory, listener))) process.exit();
state = 'serving';
// The parent process counts as a client, through stdin, until it has connected to the socket.
addClient(process.stdin);
process.on('SIGTERM', stop);
process.stdout.on('error', () => {}).write('elected\n');
