import type { Row } from './csv.js';
import { NUMBERS } from './numbers.js';
import type { Problems } from './problems.js';

const TOTAL = /\b(?:sub)?(?:totals?|totaal|totale|sum|summe|gesamt)\b/i;
const ONLY_TOTAL = new RegExp(`^(?:(?:grand|sub)[ -]?)?${TOTAL.source} ?:?$`, 'i');
const ADVICE = 'this looks like a totals row. Delete it, or, if it is an item, give the items as JSON';

/** Leaves out a last row that is labelled as a total and adds up. Refuses any other row that looks like one. */
export function withoutTotals(rows: Row[], problems: Problems): Row[] {
  return rows.filter((row, index) => {
    const verdict = index === rows.length - 1 ? judgeLast(row, rows.slice(0, -1)) : judgeMiddle(row, rows[index - 1]);
    if (verdict === 'doubtful') problems.add(row.line, ADVICE);
    return verdict === 'item';
  });
}

function judgeLast(row: Row, above: Row[]): 'item' | 'total' | 'doubtful' {
  if (isLabelled(row)) return addsUp(row, above) ? 'total' : 'doubtful';
  const standsOut = TOTAL.test(labelOf(row)) || above.every((other) => filled(other) > filled(row));
  return standsOut && addsUp(row, above) ? 'doubtful' : 'item';
}

/** Total is also an oil company: a row as full as the one above it is an item. */
function judgeMiddle(row: Row, previous = row): 'item' | 'doubtful' {
  return isLabelled(row) && (filled(row) < filled(previous) || /^(?:grand|sub)/i.test(labelOf(row)))
    ? 'doubtful'
    : 'item';
}

function labelOf({ cells }: Row): string {
  return cells.find(Boolean) ?? '';
}

function isLabelled(row: Row): boolean {
  return ONLY_TOTAL.test(labelOf(row)) && row.cells.filter((cell) => cell && !isNumber(cell)).length === 1;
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
      if (!Number(expected) || rows.length < 2) return false;
      const sum = rows.reduce((sum, { cells }) => sum + Number(NUMBERS.read(cells[column] || '0')[way]), 0);
      return Math.abs(sum - Number(expected)) < 0.005;
    }),
  );
}
