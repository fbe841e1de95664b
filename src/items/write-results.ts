import { randomUUID } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { messageOf, UsageError } from '../base/errors.js';
import { type ResultRows, toCsvLines, toJsonLines } from './result-formats.js';

const CHUNK_CHARACTERS = 65_536;

/** Throws if `writeResults` could not write to this path, so that a batch fails before it starts. */
export function checkResultsPath(file: string): void {
  const pathError = (reason: string) => new UsageError(`Cannot write the results to ${file}: ${reason}.`);
  if (!['.csv', '.jsonl'].includes(extname(file).toLowerCase())) throw pathError('the name must end in .csv or .jsonl');
  const folder = dirname(file);
  try {
    accessSync(`${folder}/`, constants.W_OK);
  } catch (error) {
    throw pathError(`the folder ${folder} must exist and be writable (${messageOf(error)})`);
  }
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw pathError('it is a folder');
}

/** Streams the rows to a `.jsonl` or `.csv` file, which is replaced atomically. */
export async function writeResults(file: string, rows: ResultRows): Promise<void> {
  checkResultsPath(file);
  const tempFile = join(dirname(file), `.${randomUUID()}.tmp`);
  const bufferFile = `${tempFile}.rows`;
  try {
    const lines = extname(file).toLowerCase() === '.csv' ? toCsvLines(rows, bufferFile) : toJsonLines(rows);
    // The new file takes the permissions of the file that it replaces.
    const handle = await open(tempFile, 'wx', statSync(file, { throwIfNoEntry: false })?.mode);
    try {
      await writeFile(handle, joinIntoChunks(lines));
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(tempFile, file);
  } finally {
    await Promise.all([tempFile, bufferFile].map((path) => rm(path, { force: true })));
  }
}

/** Joins lines into larger chunks, because `writeFile` makes one system call for each string. */
async function* joinIntoChunks(lines: AsyncIterable<string>): AsyncIterable<string> {
  let chunk = '';
  for await (const line of lines) {
    chunk += line;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}
