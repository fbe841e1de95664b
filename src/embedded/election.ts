// Each folder has one supervisor, which listens on a Unix socket in it. A killed supervisor leaves its socket file
// behind, and two processes would race to replace that file. So each new supervisor claims the next generation number
// instead: `supervisor/7` is a symlink to the socket of the seventh, and only one process can create that symlink.
// No timeout is involved, so suspending the machine cannot lead to two supervisors.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { join } from 'node:path';

/** This is the limit on macOS. Linux allows 107 bytes. */
const MAX_SOCKET_PATH_BYTES = 103;

/** Returns a connection to the folder's supervisor, or undefined if none is running. */
export function connectToSupervisor(directory: string): Promise<Socket | undefined> {
  const folder = ensureSocketFolder(directory);
  return connectToGeneration(folder, getLatestGeneration(folder));
}

/** Makes `server` the folder's supervisor. Returns false if another supervisor is already running. */
export async function tryBecomeSupervisor(directory: string, server: Server): Promise<boolean> {
  const folder = ensureSocketFolder(directory);
  const socketName = `${randomBytes(6).toString('hex')}.sock`;
  await withShortPath(folder, socketName, (path) => once(server.listen(path), 'listening'));
  process.on('exit', () => rmSync(join(folder, socketName), { force: true }));

  for (;;) {
    const previous = getLatestGeneration(folder);
    const connection = await connectToGeneration(folder, previous);
    if (connection) {
      connection.destroy();
      return false;
    }
    try {
      symlinkSync(socketName, join(folder, String(previous + 1)));
    } catch (error) {
      if (Object(error).code !== 'EEXIST') throw error;
      continue;
    }
    // If this process was slow, the number may be an old one whose symlink a newer supervisor has already removed.
    if (getLatestGeneration(folder) !== previous + 1) continue;
    for (const stale of listGenerations(folder).filter((generation) => generation <= previous)) {
      const link = join(folder, String(stale));
      const target = readlinkSync(link);
      if (target !== socketName) rmSync(join(folder, target), { force: true });
      rmSync(link);
    }
    return true;
  }
}

function ensureSocketFolder(directory: string): string {
  const folder = join(directory, 'supervisor');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

const listGenerations = (folder: string) => readdirSync(folder).map(Number).filter(Number.isInteger);
const getLatestGeneration = (folder: string) => Math.max(0, ...listGenerations(folder));

function connectToGeneration(folder: string, generation: number): Promise<Socket | undefined> {
  return withShortPath(folder, String(generation), async (path) => {
    const socket = connect(path);
    try {
      await once(socket, 'connect');
      return socket;
    } catch (error) {
      if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'ENOTSOCK'].includes(Object(error).code)) return undefined;
      throw error;
    }
  });
}

/** Calls `use` with a path to the file that is short enough for a socket, through a temporary symlink if needed. */
async function withShortPath<T>(folder: string, name: string, use: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(join(folder, name)) <= MAX_SOCKET_PATH_BYTES) return use(join(folder, name));
  // os.tmpdir() is not used, because it may be a long path too.
  const tempFolder = mkdtempSync('/tmp/durable-ptc-');
  try {
    symlinkSync(folder, join(tempFolder, 'to'));
    return await use(join(tempFolder, 'to', name));
  } finally {
    rmSync(tempFolder, { recursive: true });
  }
}
