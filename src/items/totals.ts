import type { Row } from './csv.js';
import { NUMBERS } from './numbers.js';
import type { Problems } from './problems.js';

const LABEL = /^(?:(?:grand|sub)[ -]?)?(?:totals?|totaal|totale|sum|summe|gesamt) ?:?$/i;

/** Leaves out a last row that is labelled as a total and adds up. Refuses any other row that looks like one. */
export function withoutTotals(rows: Row[], problems: Problems): Row[] {
  return rows.filter((row, index) => {
    const last = index === rows.length - 1;
    const looksLikeTotal =
      LABEL.test(row.cells.find(Boolean) ?? '') && row.cells.filter((cell) => cell && !isNumber(cell)).length === 1;
    if (!looksLikeTotal) return true;
    // Total is also an oil company: in mid-file, a row as full as the one above it is an item.
    if (!last && filled(row) >= filled(rows[index - 1] ?? row) && !/^(?:grand|sub)/i.test(row.cells.join('')))
      return true;
    if (!last || index < 2 || !addsUp(row, rows.slice(0, -1))) {
      problems.add(
        row.line,
        'this looks like a totals row, but not one that ends the file and sums the rows above. Delete it, or, if it is an item, give the items as JSON',
      );
    }
    return false;
  });
}

function filled({ cells }: Row): number {
  return cells.filter(Boolean).length;
}

function isNumber(text: string): boolean {
  return NUMBERS.read(text).some(Boolean);
}

function addsUp(total: Row, rows: Row[]): boolean {
  return total.cells.some((cell, column) =>
    NUMBERS.read(cell).some((expected, way) => {
      if (expected === undefined) return false;
      const sum = rows.reduce((sum, { cells }) => sum + Number(NUMBERS.read(cells[column] || '0')[way]), 0);
      return Math.abs(sum - Number(expected)) < 0.005;
    }),
  );
}
