import { parseRows, type Row } from './csv.js';
import type { InputShape } from './fields.js';
import type { ParsedFile, RawItem } from './parsed-file.js';
import { checkItemCount, type ProblemList, quote } from './problems.js';
import { dropTotalsRow } from './totals.js';

const MAX_LISTED_COLUMNS = 40;

export function parseTable(rawText: string, shape: InputShape, problems: ProblemList): ParsedFile {
  // Cells that look the same must be equal strings, because a write's key may be built from them.
  const text = rawText.normalize('NFC').replaceAll('\u00A0', ' ');
  const countFields = (headings: string[]) => new Set(headings.flatMap((name) => shape.findField(name) ?? [])).size;
  const [header = { line: 1, cells: [] }, ...body] = parseRows(text, countFields, problems);
  const rows = dropTotalsRow(body, problems);
  checkItemCount(problems.file, rows.length);

  const columns = matchColumns(header, shape, problems);
  const validateRow = createRowValidator(header, rows, [...columns.values()], shape);
  const items: RawItem[] = [];
  for (const row of rows) {
    const problem = validateRow(row);
    if (problem) {
      problems.add(row.line, problem);
      continue;
    }
    const value: Record<string, unknown> = {};
    for (const [name, column] of columns) value[name] = row.cells[column];
    items.push({ line: row.line, value });
  }
  const headings = new Map([...columns].map(([name, column]) => [name, header.cells[column] ?? name]));
  return { items, isTable: true, headings };
}

/** Maps each field name to the index of its column. */
function matchColumns(header: Row, shape: InputShape, problems: ProblemList): Map<string, number> {
  const columns = new Map<string, number>();
  const errors: string[] = [];
  for (const [column, heading] of header.cells.entries()) {
    const name = shape.findField(heading)?.name ?? (shape.keepsUnknownKeys ? heading : '');
    if (!name) continue;
    const other = columns.get(name);
    if (other !== undefined) errors.push(`columns ${other + 1} and ${column + 1} both match the field ${quote(name)}`);
    columns.set(name, column);
  }
  const missing = shape.fields.filter(({ name, optional }) => !columns.has(name) && (!optional || columns.size === 0));
  if (missing.length > 0) errors.push(`no column matches ${missing.map(({ name }) => quote(name)).join(', ')}`);
  if (errors.length === 0) return columns;
  const headings = header.cells.filter(Boolean).map(quote);
  if (headings.length > MAX_LISTED_COLUMNS) headings.splice(MAX_LISTED_COLUMNS, Infinity, '…');
  const message = `${errors.slice(0, MAX_LISTED_COLUMNS).join('; ')}. The header has ${headings.join(', ')}`;
  return problems.addAndThrow(header.line, message);
}

/** A missing or extra cell shifts a row's values into the wrong fields, where the schema may still accept them. */
function createRowValidator(header: Row, rows: Row[], usedColumns: number[], { fields }: InputShape) {
  const maxCells = header.cells.length;
  const minCells = header.cells.findLastIndex(Boolean) + 1;
  const allRowsPadded = rows.every(({ cells }) => cells.length > maxCells && !cells.slice(maxCells).some(Boolean));
  const headerMayBeTitle = fields.length === 0 && usedColumns.length === 1;
  const hasRequiredField = fields.some(({ optional }) => !optional);

  return ({ cells }: Row): string | undefined => {
    if (cells.length < minCells) {
      return `${describeCells(cells)}, but the header has ${minCells}. Give every column a cell, even an empty one`;
    }
    if (cells.length > maxCells && !allRowsPadded) {
      return `${describeCells(cells)}, but the header has ${maxCells}. Put quotes around a value that contains the separator`;
    }
    if (headerMayBeTitle && cells.filter(Boolean).length > 1) {
      return `line ${header.line} names one column, but this row has several values. Remove the title, or give the job an input schema`;
    }
    if (usedColumns.every((index) => cells[index] === header.cells[index]))
      return 'this row repeats the header. Delete it';
    if (hasRequiredField && !usedColumns.some((index) => cells[index])) {
      return 'no value in any column that the job reads. Delete the row, or fill it in';
    }
    return undefined;
  };
}

function describeCells(cells: string[]): string {
  return cells.length === 1 ? `1 cell, ${quote(cells.join())}` : `${cells.length} cells`;
}
