import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.js';
import { type Attachment, attach } from './attach.js';
import { EmbeddedError } from './error.js';
import { prepareFolder } from './folder.js';
import { readDataVersion } from './postgres.js';
import type { InstallOptions } from './programs.js';
import type { ServiceAddresses } from './supervisor.js';

export interface Services extends ServiceAddresses {
  /** Disconnects from the services. If nothing else uses them, they have stopped by the time this resolves. */
  release(): Promise<void>;
}

export interface ServicesOptions extends InstallOptions {
  /** The `.durable-ptc` folder. */
  directory: string;
}

/** Returns whether a database has been created in this folder. */
export function hasJournal(directory: string): boolean {
  return readDataVersion(directory) !== undefined;
}

/** Starts the folder's PostgreSQL and Temporal, or connects to them if another command has already started them. */
export async function openServices({ directory: folder, notify, confirm }: ServicesOptions): Promise<Services> {
  if (process.platform === 'win32') {
    throw new EmbeddedError('The embedded services need Linux or macOS. On Windows, use WSL: wsl --install');
  }
  const directory = prepareFolder(folder);
  const connect = (options: InstallOptions) =>
    attach(directory, async () => {
      const { ensurePrograms } = await import('./programs.js');
      return ensurePrograms({ ...options, postgresVersion: readDataVersion(directory) });
    });

  const first = await connect({ notify, confirm });
  let attachment: Promise<Attachment | undefined> = Promise.resolve(first);
  let released = false;

  // The servers exit with their supervisor. If it is killed, its clients start another, which reuses the same ports.
  async function reconnect(): Promise<Attachment | undefined> {
    while (!released && hasJournal(directory)) {
      try {
        const next = await connect({ notify });
        if (JSON.stringify(next.addresses) !== JSON.stringify(first.addresses)) {
          notify?.('Another program took a port of the embedded services. Run this command again.');
        }
        void reconnectWhenClosed(next);
        return next;
      } catch (error) {
        notify?.(messageOf(error));
        await sleep(1000);
      }
    }
    return undefined;
  }

  async function reconnectWhenClosed({ closed }: Attachment): Promise<void> {
    await closed;
    if (!released) attachment = reconnect();
  }

  void reconnectWhenClosed(first);
  return {
    ...first.addresses,
    async release() {
      released = true;
      await (await attachment)?.detach();
    },
  };
}
