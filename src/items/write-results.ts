import { randomUUID } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { messageOf, UsageError } from '../base/errors.js';
import { toJson } from '../base/json.js';

const CHUNK_CHARACTERS = 65_536;

export interface ResultRow {
  input: unknown;
  id: string;
  status: string;
  output: unknown;
  error: unknown;
}

export type Rows = AsyncIterable<ResultRow> | Iterable<ResultRow>;

/** Refuses a place where `writeResults` could not write, so that a batch finds out before it starts. */
export function checkResultsPath(file: string): void {
  const refuse = (reason: string) => new UsageError(`Cannot write the results to ${file}: ${reason}.`);
  if (!['.csv', '.jsonl'].includes(endingOf(file))) throw refuse('the name must end in .csv or .jsonl');
  const folder = dirname(file);
  try {
    accessSync(`${folder}/`, constants.W_OK);
  } catch (error) {
    throw refuse(`the folder ${folder} must exist and be writable (${messageOf(error)})`);
  }
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw refuse('it is a folder');
}

/** Streams the rows to a `.jsonl` or `.csv` file, which appears whole or not at all. */
export async function writeResults(file: string, rows: Rows): Promise<void> {
  checkResultsPath(file);
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  const spool = `${draft}.rows`;
  try {
    const lines =
      endingOf(file) === '.csv' ? (await import('./results-csv.js')).csvLines(rows, spool) : jsonLines(rows);
    // A file that is replaced stays as private as it was.
    const handle = await open(draft, 'wx', statSync(file, { throwIfNoEntry: false })?.mode);
    try {
      await writeFile(handle, inChunks(lines));
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(draft, file);
  } finally {
    await Promise.all([draft, spool].map((path) => rm(path, { force: true })));
  }
}

function endingOf(file: string): string {
  return extname(file).toLowerCase();
}

async function* jsonLines(rows: Rows): AsyncIterable<string> {
  for await (const { input = null, id, status, output = null, error = null } of rows) {
    yield `${toJson({ input, id, status, output, error })}\n`;
  }
}

/** `writeFile` makes a system call for each piece that it is given. */
async function* inChunks(lines: AsyncIterable<string>): AsyncIterable<string> {
  let chunk = '';
  for await (const line of lines) {
    chunk += line;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}
