import { createReadStream, createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { isRecord, toJson } from '../base/json.js';

/** A spreadsheet runs text that starts with one of these signs as a formula, unless it is a plain negative number. */
const FORMULA = /^(?!-\d+(?:\.\d+)?(?:e[-+]?\d+)?$)(?:[\t\r]|\s*[-=+@－＝＋＠])/;
/** ";" and tab are included because Excel may split a cell at them, and then run a later part as a formula. */
const NEEDS_QUOTES = /[",;\t\r\n\uFEFF]|^ | $/;
/** Without this mark, Excel reads UTF-8 in the machine's own code page. */
const BYTE_ORDER_MARK = '\uFEFF';

interface ResultRow {
  input: unknown;
  id: string;
  status: string;
  output: unknown;
  error: unknown;
}

export type ResultRows = AsyncIterable<ResultRow> | Iterable<ResultRow>;

export async function* toJsonLines(rows: ResultRows): AsyncIterable<string> {
  for await (const { input = null, id, status, output = null, error = null } of rows) {
    yield `${toJson({ input, id, status, output, error })}\n`;
  }
}

/** The columns are known only after the last row, so the rows are first written to `bufferFile`. */
export async function* toCsvLines(rows: ResultRows, bufferFile: string): AsyncIterable<string> {
  const names = new Set<string>();
  async function* bufferRows() {
    for await (const row of rows) {
      const cells = flattenRow(row);
      for (const name of Object.keys(cells)) names.add(name);
      // `readline` also ends a line at these two characters, which JSON does not escape.
      yield `${JSON.stringify(cells).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
    }
  }
  await pipeline(bufferRows, createWriteStream(bufferFile, { mode: 0o600 }));

  const namesWithPrefix = (prefix: string) => [...names].filter((name) => name.startsWith(prefix));
  const columns = [...namesWithPrefix('input'), 'id', 'status', ...namesWithPrefix('output'), 'error'];
  yield `${BYTE_ORDER_MARK}${columns.map(escapeCell).join(',')}\r\n`;
  for await (const line of createInterface({ input: createReadStream(bufferFile) })) {
    const cells: Record<string, string> = JSON.parse(line);
    yield `${columns.map((name) => escapeCell(cells[name] ?? '')).join(',')}\r\n`;
  }
}

function flattenRow({ input, id, status, output, error }: ResultRow): Record<string, string> {
  const cells: Record<string, string> = { id, status, error: toText(error) };
  for (const [prefix, value] of Object.entries({ input, output })) {
    if (isRecord(value)) for (const [key, cell] of Object.entries(value)) cells[`${prefix}.${key}`] = toText(cell);
    else if (toText(value)) cells[prefix] = toText(value);
  }
  return cells;
}

function toText(value: unknown): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'string' ? value : toJson(value);
}

function escapeCell(text: string): string {
  const escaped = text.replaceAll('"', '""');
  if (FORMULA.test(text)) return `"'${escaped}"`;
  return NEEDS_QUOTES.test(text) ? `"${escaped}"` : text;
}
