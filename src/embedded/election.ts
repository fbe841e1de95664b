// One supervisor serves a folder, and is reached by a Unix socket in it. A killed one leaves its socket's file behind,
// and to replace a file is a race. So each takes the next number instead: `supervisor/7` links to the socket of the
// seventh, and only one process can make that link. No timeout is involved, so a suspended laptop changes nothing.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { join } from 'node:path';

/** The longest path of a Unix socket on macOS; Linux allows 107 bytes. */
const MAX_SOCKET_PATH = 103;

const codeOf = (error: unknown) => (error instanceof Error && 'code' in error ? error.code : undefined);

/** Connects to the folder's supervisor, if one is alive. */
export function dialSupervisor(directory: string): Promise<Socket | undefined> {
  const folder = socketFolder(directory);
  return dial(folder, latestTerm(folder));
}

/** Makes `server` the folder's supervisor, unless there is one. */
export async function standForElection(directory: string, server: Server): Promise<boolean> {
  const folder = socketFolder(directory);
  const name = `${randomBytes(6).toString('hex')}.sock`;
  await withShortPath(folder, name, (path) => once(server.listen(path), 'listening'));
  process.on('exit', () => rmSync(join(folder, name), { force: true }));

  for (;;) {
    const last = latestTerm(folder);
    const incumbent = await dial(folder, last);
    if (incumbent) {
      incumbent.destroy();
      return false;
    }
    try {
      symlinkSync(name, join(folder, String(last + 1)));
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
      continue;
    }
    // A slow candidate can get a number that was used and cleared away in the meantime.
    if (latestTerm(folder) !== last + 1) continue;
    for (const term of terms(folder).filter((term) => term <= last)) {
      const link = join(folder, String(term));
      const socket = readlinkSync(link);
      if (socket !== name) rmSync(join(folder, socket), { force: true });
      rmSync(link);
    }
    return true;
  }
}

function socketFolder(directory: string): string {
  const folder = join(directory, 'supervisor');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

const terms = (folder: string) => readdirSync(folder).map(Number).filter(Number.isInteger);
const latestTerm = (folder: string) => Math.max(0, ...terms(folder));

function dial(folder: string, term: number): Promise<Socket | undefined> {
  return withShortPath(folder, String(term), async (path) => {
    const socket = connect(path);
    try {
      await once(socket, 'connect');
      return socket;
    } catch (error) {
      if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'ENOTSOCK'].includes(String(codeOf(error)))) return undefined;
      throw error;
    }
  });
}

async function withShortPath<T>(folder: string, name: string, use: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(join(folder, name)) <= MAX_SOCKET_PATH) return use(join(folder, name));
  // Not os.tmpdir(), which may be long itself.
  const shortcut = mkdtempSync('/tmp/durable-ptc-');
  try {
    symlinkSync(folder, join(shortcut, 'to'));
    return await use(join(shortcut, 'to', name));
  } finally {
    rmSync(shortcut, { recursive: true });
  }
}
