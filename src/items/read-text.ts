import { readFile, stat } from 'node:fs/promises';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';
import { messageOf, UsageError } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';

const MAX_FILE_BYTES = 250_000_000;
// Detection is limited to these encodings, because a few accents prove little: "£5" would be read as Polish "Ł5".
const TRUSTED_ENCODINGS = ['ascii', 'utf-8', 'utf-16-le', 'utf-16-be', 'windows-1252'];
// These are detected too, but only to suggest them. The user must confirm one with --encoding.
const UNCERTAIN_ENCODINGS = ['windows-1251', 'cp932', 'cp949', 'gb18030'];

/** Returns the file's text without a byte-order mark, and with every line ending converted to `\n`. */
export async function readText(file: string, userEncoding: string | undefined): Promise<string> {
  const bytes = await readBytes(file);
  const detection = { includeEncodings: [...TRUSTED_ENCODINGS, ...UNCERTAIN_ENCODINGS], maxBytes: MAX_FILE_BYTES };
  const encoding = userEncoding ?? chardet.detect(bytes, detection).encoding?.toLowerCase() ?? 'utf-8';
  if (!userEncoding && UNCERTAIN_ENCODINGS.includes(encoding)) {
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
    if ((await stat(file)).size <= MAX_FILE_BYTES) return await readFile(file);
  } catch (error) {
    throw new UsageError(`Cannot read the item file ${file} (${messageOf(error)}).`);
  }
  throw new UsageError(`${file} is over ${formatBytes(MAX_FILE_BYTES)}. Split it into several batches.`);
}
