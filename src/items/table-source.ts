import { type Row, readRows } from './csv.js';
import { fieldFinder, type Shape } from './fields.js';
import { checkCount } from './limits.js';
import { type Problems, quote } from './problems.js';
import type { Entry, Source } from './source.js';
import { withoutTotals } from './totals.js';

const MOST_LISTED_COLUMNS = 40;

export function tableSource(raw: string, shape: Shape, problems: Problems): Source {
  // Cells that look the same must be the same: they go into the keys of effects.
  const text = raw.normalize('NFC').replaceAll('\u00A0', ' ');
  const find = fieldFinder(shape.fields);
  const score = (names: string[]) => new Set(names.flatMap((name) => find(name) ?? [])).size;
  const [header = { line: 1, cells: [] }, ...body] = readRows(text, score, problems);
  const rows = withoutTotals(body, problems);
  checkCount(problems.file, rows.length);

  const places = matchColumns(header, shape, problems);
  const checkRow = rowChecker(header, rows, [...places.values()], shape);
  const entries: Entry[] = [];
  for (const row of rows) {
    const fault = checkRow(row);
    if (fault) {
      problems.add(row.line, fault);
      continue;
    }
    const value: Record<string, unknown> = {};
    for (const [name, place] of places) value[name] = row.cells[place];
    entries.push({ line: row.line, value });
  }
  const columns = new Map([...places].map(([name, place]) => [name, header.cells[place] ?? name]));
  return { entries, tabular: true, columns };
}

/** The place of each field's column. */
function matchColumns({ line, cells }: Row, { fields, open }: Shape, problems: Problems): Map<string, number> {
  const find = fieldFinder(fields);
  const places = new Map<string, number>();
  const faults: string[] = [];
  for (const [place, title] of cells.entries()) {
    const name = find(title)?.name ?? (open ? title : '');
    if (!name) continue;
    const earlier = places.get(name);
    if (earlier !== undefined) {
      faults.push(`columns ${earlier + 1} and ${place + 1} both match the field ${quote(name)}`);
    }
    places.set(name, place);
  }
  const missing = fields.filter(({ name, optional }) => !places.has(name) && (!optional || places.size === 0));
  if (missing.length > 0) faults.push(`no column matches ${missing.map(({ name }) => quote(name)).join(', ')}`);
  if (faults.length === 0) return places;
  const titles = cells.filter(Boolean).map(quote);
  if (titles.length > MOST_LISTED_COLUMNS) titles.splice(MOST_LISTED_COLUMNS, Infinity, '…');
  return problems.stop(line, `${faults.slice(0, MOST_LISTED_COLUMNS).join('; ')}. The header has ${titles.join(', ')}`);
}

/** A row with a cell too many or too few has its values under the wrong names, where they may well pass the schema. */
function rowChecker(header: Row, rows: Row[], places: number[], { fields }: Shape): (row: Row) => string | undefined {
  const width = header.cells.length;
  const named = header.cells.findLastIndex(Boolean) + 1;
  const allPadded = rows.every(({ cells }) => cells.length > width && !cells.slice(width).some(Boolean));
  const mayBeTitle = fields.length === 0 && places.length === 1;
  const needsValue = fields.some(({ optional }) => !optional);

  return ({ cells }) => {
    if (cells.length < named) {
      return `${count(cells)}, but the header has ${named}. Give every column a cell, even an empty one`;
    }
    if (cells.length > width && !allPadded) {
      return `${count(cells)}, but the header has ${width}. Put a value that holds the separator in quotes`;
    }
    if (mayBeTitle && cells.filter(Boolean).length > 1) {
      return `line ${header.line} names one column, and this row fills more. Remove the title, or give the job an input schema`;
    }
    if (places.every((place) => cells[place] === header.cells[place])) return 'this row repeats the header. Delete it';
    if (needsValue && !places.some((place) => cells[place])) {
      return 'no value in any column that the job reads. Delete the row, or fill it in';
    }
    return undefined;
  };
}

function count(cells: string[]): string {
  return cells.length === 1 ? `1 cell, ${quote(cells.join())}` : `${cells.length} cells`;
}
