import { readFile, stat } from 'node:fs/promises';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';
import { messageOf, UsageError } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';
import { MOST_FILE_BYTES } from './limits.js';

// A few accents cannot tell one code page from another: given them all, the detector reads "£5" as Polish "Ł5".
const TRUSTED = ['ascii', 'utf-8', 'utf-16-le', 'utf-16-be', 'windows-1252'];
// It tells these apart well enough to ask the user, but not to decide.
const SUSPECTED = ['windows-1251', 'cp932', 'cp949', 'gb18030'];

/** The file's text, without a byte-order mark and with `\n` for every kind of line end. */
export async function readText(file: string, given: string | undefined): Promise<string> {
  const bytes = await readBytes(file);
  const detection = { includeEncodings: [...TRUSTED, ...SUSPECTED], maxBytes: MOST_FILE_BYTES };
  const encoding = given ?? chardet.detect(bytes, detection).encoding?.toLowerCase() ?? 'utf-8';
  if (!given && SUSPECTED.includes(encoding)) {
    throw new UsageError(
      `${file} is not UTF-8, and may be ${encoding}. Save it as UTF-8, or name its encoding: --encoding ${encoding}, or --encoding windows-1252 for Western European text.`,
    );
  }
  try {
    return iconv.decode(bytes, encoding, { fatal: true }).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new UsageError(
      `${file} cannot be read as ${encoding} text (${messageOf(error)}). Save it as UTF-8, or name its encoding: --encoding windows-1250, for example.`,
    );
  }
}

async function readBytes(file: string): Promise<Buffer> {
  try {
    if ((await stat(file)).size <= MOST_FILE_BYTES) return await readFile(file);
  } catch (error) {
    throw new UsageError(`Cannot read the item file ${file} (${messageOf(error)}).`);
  }
  throw new UsageError(`${file} is over ${formatBytes(MOST_FILE_BYTES)}. Split it into several batches.`);
}
