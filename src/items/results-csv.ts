import { createReadStream, createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import Papa from 'papaparse';
import { isRecord, toJson } from '../base/json.js';
import type { ResultRow, Rows } from './write-results.js';

/** What a spreadsheet would run: text that starts with one of these signs and is not a plain negative number. */
const FORMULA = /^(?!-\d+(?:\.\d+)?(?:e[-+]?\d+)?$)(?:[\t\r]|\s*[-=+@－＝＋＠])/;
/** Without it, Excel reads UTF-8 as the machine's own code page. */
const BYTE_ORDER_MARK = '\uFEFF';

/** The columns are known only after the last row, so the rows wait in the file `spool`. */
export async function* csvLines(rows: Rows, spool: string): AsyncIterable<string> {
  const names = new Set<string>();
  async function* spooled() {
    for await (const row of rows) {
      const cells = cellsOf(row);
      for (const name of Object.keys(cells)) names.add(name);
      // `readline` also ends a line at these two, which JSON leaves bare.
      yield `${JSON.stringify(cells).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
    }
  }
  await pipeline(spooled, createWriteStream(spool, { mode: 0o600 }));

  const under = (prefix: string) => [...names].filter((name) => name.startsWith(prefix));
  const columns = [...under('input'), 'id', 'status', ...under('output'), 'error'];
  yield BYTE_ORDER_MARK + lineOf(columns);
  for await (const line of createInterface({ input: createReadStream(spool) })) {
    const cells: Record<string, string> = JSON.parse(line);
    yield lineOf(columns.map((name) => cells[name] ?? ''));
  }
}

function cellsOf({ input, id, status, output, error }: ResultRow): Record<string, string> {
  const cells: Record<string, string> = { id, status, error: textOf(error) };
  for (const [prefix, value] of Object.entries({ input, output })) {
    if (isRecord(value)) for (const [key, cell] of Object.entries(value)) cells[`${prefix}.${key}`] = textOf(cell);
    else if (textOf(value)) cells[prefix] = textOf(value);
  }
  return cells;
}

function textOf(value: unknown): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'string' ? value : toJson(value);
}

function lineOf(cells: string[]): string {
  // Where the list separator is ";", Excel would start a new cell, and perhaps a formula, inside an unquoted one.
  const quotes = (cell: string) => /[;\t]/.test(cell);
  return `${Papa.unparse([cells], { escapeFormulae: FORMULA, quotes })}\r\n`;
}
