import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.js';
import { type Attachment, attach } from './attach.js';
import { EmbeddedError } from './error.js';
import { prepareFolder } from './folder.js';
import { dataVersion } from './postgres.js';

export interface Services {
  databaseUrl: string;
  temporalAddress: string;
  uiUrl: string;
  /** Gives up this use of the services. If it was the last, they have stopped when this returns. */
  release(): Promise<void>;
}

export interface ServicesOptions {
  /** The `.durable-ptc` folder. */
  directory: string;
  /** Hears of anything slow or unusual, such as an installation. */
  notify?: (line: string) => void;
  /** Asks for consent to use the system's package manager. Without it, the answer is no. */
  confirm?: (question: string) => Promise<boolean>;
}

/** Has a database ever been created in this folder? */
export function hasJournal(directory: string): boolean {
  return dataVersion(directory) !== undefined;
}

/** Starts the PostgreSQL and Temporal of a folder, or joins the commands that already use them. */
export async function openServices({ directory: folder, notify, confirm }: ServicesOptions): Promise<Services> {
  if (process.platform === 'win32') {
    throw new EmbeddedError('The embedded services need Linux or macOS. On Windows, use WSL: wsl --install');
  }
  const directory = prepareFolder(folder);
  const join = (consent?: ServicesOptions['confirm']) =>
    attach(directory, async () => {
      const { ensurePrograms } = await import('./programs.js');
      return ensurePrograms({ postgresVersion: dataVersion(directory), notify, confirm: consent });
    });

  const first = await join(confirm);
  let attachment: Promise<Attachment | undefined> = Promise.resolve(first);
  let released = false;

  // The servers end with their supervisor. If it is killed, its users start another, which takes the same ports.
  async function rejoin(): Promise<Attachment | undefined> {
    while (!released && hasJournal(directory)) {
      try {
        const next = await join();
        if (JSON.stringify(next.addresses) !== JSON.stringify(first.addresses)) {
          notify?.('Another program took a port of the embedded services. Run this command again.');
        }
        return watch(next);
      } catch (error) {
        notify?.(messageOf(error));
        await sleep(1000);
      }
    }
    return undefined;
  }

  function watch(current: Attachment): Attachment {
    void current.closed.then(() => {
      if (!released) attachment = rejoin();
    });
    return current;
  }

  return {
    ...watch(first).addresses,
    async release() {
      released = true;
      await (await attachment)?.detach();
    },
  };
}
