import { chmodSync, existsSync, mkdirSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../base/errors.js';
import { EmbeddedError } from './error.js';

/** Creates the services' folder, private to this user and ignored by git, and returns its real path. */
export function prepareFolder(directory: string): string {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    const { uid } = statSync(directory);
    if (uid !== process.getuid?.()) throw new Error(`it belongs to user ${uid}`);
    chmodSync(directory, 0o700);
    if (!existsSync(join(directory, '.gitignore'))) writeFileSync(join(directory, '.gitignore'), '*\n');
    return realpathSync(directory);
  } catch (error) {
    throw new EmbeddedError(
      `Cannot keep data in ${directory}: ${messageOf(error)}. Run the command as a user who owns that folder.`,
    );
  }
}

/** Writes a private file so that a crash leaves either the old text or the new text, never a partial one. */
export function writeFileAtomically(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}
