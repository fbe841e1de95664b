import type { Row } from './csv.js';
import { NUMBER_FORMAT } from './numbers.js';
import type { ProblemList } from './problems.js';

const TOTAL_WORD = /\b(?:sub)?(?:totals?|totaal|totale|sum|summe|gesamt)\b/i;
const TOTAL_LABEL = new RegExp(`^(?:(?:grand|sub)[ -]?)?${TOTAL_WORD.source} ?:?$`, 'i');
const SUSPECTED_TOTAL = 'this looks like a totals row. Delete it, or, if it is an item, give the items as JSON';

/** Drops a last row that is labelled as a total and adds up. Reports any other row that looks like a total. */
export function dropTotalsRow(rows: Row[], problems: ProblemList): Row[] {
  return rows.filter((row, index) => {
    const isLast = index === rows.length - 1;
    const kind = isLast ? classifyLastRow(row, rows.slice(0, -1)) : classifyEarlierRow(row, rows[index - 1]);
    if (kind === 'suspect') problems.add(row.line, SUSPECTED_TOTAL);
    return kind === 'item';
  });
}

function classifyLastRow(row: Row, rowsAbove: Row[]): 'item' | 'total' | 'suspect' {
  if (hasTotalLabel(row)) return sumsAnyColumn(row, rowsAbove) ? 'total' : 'suspect';
  const isUnusual = TOTAL_WORD.test(labelOf(row)) || rowsAbove.every((other) => countFilled(other) > countFilled(row));
  return isUnusual && sumsAnyColumn(row, rowsAbove) ? 'suspect' : 'item';
}

/** "Total" can be a company's name, so a row with as many filled cells as the previous row counts as an item. */
function classifyEarlierRow(row: Row, previous = row): 'item' | 'suspect' {
  if (!hasTotalLabel(row)) return 'item';
  return countFilled(row) < countFilled(previous) || /^(?:grand|sub)/i.test(labelOf(row)) ? 'suspect' : 'item';
}

function labelOf({ cells }: Row): string {
  return cells.find(Boolean) ?? '';
}

/** Returns true if the row holds only a label such as "Total:" and numbers. */
function hasTotalLabel(row: Row): boolean {
  const isText = (cell: string) => cell && !NUMBER_FORMAT.parse(cell).some(Boolean);
  return TOTAL_LABEL.test(labelOf(row)) && row.cells.filter(isText).length === 1;
}

function countFilled({ cells }: Row): number {
  return cells.filter(Boolean).length;
}

/** Returns true if any cell of `total` is the sum of its column in `rows`, under either decimal mark. */
function sumsAnyColumn(total: Row, rows: Row[]): boolean {
  return total.cells.some((cell, column) =>
    NUMBER_FORMAT.parse(cell).some((expected, convention) => {
      if (!Number(expected) || rows.length < 2) return false;
      const values = rows.map(({ cells }) => Number(NUMBER_FORMAT.parse(cells[column] || '0')[convention]));
      const sum = values.reduce((a, b) => a + b, 0);
      return Math.abs(sum - Number(expected)) < 0.005;
    }),
  );
}
