import { CsvError, parse } from 'csv-parse/sync';
import Papa from 'papaparse';
import { MAX_ITEMS } from '../definitions/batch.js';
import { checkCount } from './limits.js';
import type { Problems } from './problems.js';

const MOST_LINES_ABOVE_HEADER = 30;
const MOST_HEADER_CHARACTERS = 100_000;
/** With room for the empty rows that fill a spreadsheet. */
const MOST_ROWS = MAX_ITEMS * 1.1;
const BAD_QUOTES = 'a quote (") opens a cell and does not close at its end. Close it, and double any quote inside';

export interface Row {
  line: number;
  cells: string[];
}

/** The rows that are not empty, from the header on. The header is the first line that `score` rates highest. */
export function readRows(text: string, score: (names: string[]) => number, problems: Problems): Row[] {
  const { offset, delimiter, line: headerLine } = findHeader(text, score);
  const rows: Row[] = [];
  let line = headerLine;
  const records = parseRecords(text.slice(offset), delimiter, headerLine, problems);
  if (records.length === MOST_ROWS) checkCount(problems.file, records.length);

  for (const record of records) {
    const cells = record.map((cell) => cell.trim());
    if (cells.some(Boolean)) rows.push({ line, cells });
    line += linesOf(record);
  }
  return rows;
}

function findHeader(text: string, score: (names: string[]) => number) {
  let best = { offset: 0, line: 1, delimiter: ',', score: -1 };
  let offset = 0;
  for (const [index, content] of text.split('\n', MOST_LINES_ABOVE_HEADER + 1).entries()) {
    // Only the header's own line tells the separator: the rows under it have commas in their numbers and text.
    const start = content.slice(0, MOST_HEADER_CHARACTERS);
    const { delimiter } = Papa.parse(start, { delimitersToGuess: ['\t', ';', ',', '|'] }).meta;
    const rest = text.slice(offset, offset + MOST_HEADER_CHARACTERS);
    const [names = []] = Papa.parse<string[]>(rest, { delimiter, newline: '\n', preview: 1 }).data;
    if (names.some((name) => name.trim()) && !/^sep=.$/i.test(content) && score(names) > best.score) {
      best = { offset, line: index + 1, delimiter, score: score(names) };
    }
    offset += content.length + 1;
  }
  return best;
}

function parseRecords(text: string, delimiter: string, firstLine: number, problems: Problems): string[][] {
  // Papa Parse splits `a, "b, c"` into three cells; csv-parse's own guess at a separator throws on any accent.
  const options = { delimiter, record_delimiter: '\n', trim: true, relax_quotes: true, relax_column_count: true };
  try {
    return parse(text, { ...options, to: MOST_ROWS });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The error gives the line where parsing stopped. The fault is where the last good record ends.
    const good = error.records ? parse(text, { ...options, to: Number(error.records) }) : [];
    const lines = good.reduce((sum, record) => sum + linesOf(record), 0);
    return problems.stop(firstLine + lines, BAD_QUOTES, String(Number(error.index) + 1));
  }
}

function linesOf(record: string[]): number {
  return record.reduce((lines, cell) => (cell.includes('\n') ? lines + cell.split('\n').length - 1 : lines), 1);
}
