// The detached process that runs a folder's servers for as long as anyone is connected to it. Each user gets one line,
// a Greeting, when both servers are ready. The last user to leave sees its connection close after they have stopped.
import { createServer, type Socket } from 'node:net';
import { messageOf } from '../base/errors.js';
import type { Greeting } from './attach.js';
import { standForElection } from './election.js';
import { EmbeddedError } from './error.js';
import { keepAlive } from './keep-alive.js';
import { choosePorts } from './ports.js';
import { awaitShutdown, dataVersion, startPostgres } from './postgres.js';
import { startTemporal } from './temporal.js';

const [directory = '', postgresProgram = '', temporalProgram = ''] = process.argv.slice(2);

async function startServers() {
  await awaitShutdown(directory);
  const ports = await choosePorts(directory);
  let hadData = false;
  const postgres = keepAlive(async () => {
    // An empty journal in place of a lost one would let a running job repeat its writes.
    if (hadData && !dataVersion(directory)) {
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

const users = new Set<Socket | typeof process.stdin>();
let servers: ReturnType<typeof startServers> | undefined;
let state: 'candidate' | 'serving' | 'stopping' = 'candidate';

async function greeting(): Promise<Greeting> {
  try {
    servers ??= startServers();
    const kept = await servers;
    const [postgres, temporal] = await Promise.all([kept.postgres.current(), kept.temporal.current()]);
    return { databaseUrl: postgres.url, temporalAddress: temporal.address, uiUrl: temporal.uiUrl };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

async function stop(): Promise<void> {
  state = 'stopping';
  const kept = await servers?.catch(() => undefined);
  await Promise.all([kept?.postgres.stop(), kept?.temporal.stop()]);
  process.exit();
}

function admit(user: Socket | typeof process.stdin): void {
  const leave = () => {
    if (!users.delete(user)) return;
    if (users.size > 0) user.destroy();
    else void stop();
  };
  users.add(user);
  user.on('end', leave).on('error', leave).resume();
}

const listener = createServer({ allowHalfOpen: true }, async (socket) => {
  if (state === 'candidate') return void socket.destroy();
  // One who comes too late waits for this process to end, and then starts another.
  if (state === 'stopping') return void socket.on('error', () => {});
  admit(socket);
  socket.write(`${JSON.stringify(await greeting())}\n`);
});

if (!(await standForElection(directory, listener))) process.exit();
state = 'serving';
// Whoever started this process counts as a user until it has connected.
admit(process.stdin);
process.on('SIGTERM', stop);
process.stdout.on('error', () => {}).write('elected\n');
