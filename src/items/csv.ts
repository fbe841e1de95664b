import { CsvError, parse } from 'csv-parse/sync';
import { MAX_ITEMS } from '../definitions/batch.js';
import { findHeader } from './csv-header.js';
import { checkItemCount, type ProblemList } from './problems.js';

/** This leaves room for the empty rows that pad a spreadsheet. */
const MAX_ROWS = MAX_ITEMS * 1.1;
const BAD_QUOTES = 'a quote (") opens a cell, but none ends it. Add one, and write any quote inside the cell as ""';

export interface Row {
  line: number;
  cells: string[];
}

/** Returns the header and the rows below it, without the empty rows. */
export function parseRows(text: string, scoreHeader: (headings: string[]) => number, problems: ProblemList): Row[] {
  const header = findHeader(text, scoreHeader);
  const records = parseRecords(text.slice(header.offset), header.delimiter, header.line, problems);
  if (records.length === MAX_ROWS) checkItemCount(problems.file, records.length);

  const rows: Row[] = [];
  let line = header.line;
  for (const record of records) {
    const cells = record.map((cell) => cell.trim());
    if (cells.some(Boolean)) rows.push({ line, cells });
    line += countLines(record);
  }
  return rows;
}

function parseRecords(text: string, delimiter: string, firstLine: number, problems: ProblemList): string[][] {
  const options = { delimiter, record_delimiter: '\n', trim: true, relax_quotes: true, relax_column_count: true };
  try {
    return parse(text, { ...options, to: MAX_ROWS });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The error has the line where parsing stopped, but the mistake is in the record after the last valid one.
    const validRecords = error.records ? parse(text, { ...options, to: Number(error.records) }) : [];
    const line = validRecords.reduce((sum, record) => sum + countLines(record), firstLine);
    return problems.addAndThrow(line, BAD_QUOTES, String(Number(error.index) + 1));
  }
}

function countLines(record: string[]): number {
  return record.reduce((lines, cell) => (cell.includes('\n') ? lines + cell.split('\n').length - 1 : lines), 1);
}
