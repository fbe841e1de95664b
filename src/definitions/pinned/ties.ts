// Finds the places where a script has its first run's input or date written into it.

import type { Origin } from './header.js';
import type { Literal } from './inspect.js';

export type Path = string[];

export type Tie =
  | (Literal & { to: 'input'; path: Path; was: string | number })
  /** `period` is the first run's day or month, in UTC, as the literal names a day or a month. */
  | (Literal & { to: 'date'; period: string });

const DATES = /(?<!\d)(\d{4}-(?:0[1-9]|1[0-2]))(?:-(\d\d))?(?!\d)/g;
/** "Yesterday", "last quarter" and "next month" are worked out from a run's date, so dates this near count as it. */
const NEAR_MONTHS = { before: 3, after: 1 };

export function findTies(literals: Literal[], origin: Origin): Tie[] {
  const leaves = leavesOf(origin.input, []);
  const toInput = leaves.flatMap(({ path, was }) =>
    literals.filter(({ value }) => holds(value, was)).map((literal): Tie => ({ ...literal, to: 'input', path, was })),
  );

  const given = new Set(leaves.flatMap(({ was }) => datesIn(was).flatMap(({ date, month }) => [date, month])));
  const toDate = literals.flatMap((literal) =>
    datesIn(literal.value).flatMap(({ date, month }): Tie | [] => {
      const isOwnDay = date !== month && origin.as_of.startsWith(date);
      const fromInput = given.has(date) || (given.has(month) && !isOwnDay);
      if (fromInput || !isNear(month, origin.as_of)) return [];
      return { ...literal, to: 'date', period: origin.as_of.slice(0, date.length) };
    }),
  );
  return [...toInput, ...toDate].sort((a, b) => a.line - b.line);
}

function leavesOf(value: unknown, path: Path): { path: Path; was: string | number }[] {
  if (value instanceof Object) return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
  return typeof value === 'number' || (typeof value === 'string' && value.trim()) ? [{ path, was: value }] : [];
}

/** Whether a literal is the value, or has it as a word of its own, as a query or an address would. */
function holds(literal: Literal['value'], value: string | number): boolean {
  if (typeof literal === 'number') return literal === Number(value);
  // The quote in O'Brien is escaped in Python and doubled in SQL.
  const plain = (text: string) =>
    text
      .replace(/\\[nt]/g, ' ')
      .replace(/\\(?=['"\\])|'(?=')/g, '')
      .toLowerCase();
  const [text, word] = [plain(literal), plain(String(value))];
  const joined = (at: number) => /^(\p{L}{2}|\d{2})$/u.test(text.slice(Math.max(0, at - 1), at + 1));
  for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + 1)) {
    if (!joined(at) && !joined(at + word.length)) return true;
  }
  // The first of a month, as input, is often written as the month.
  return datesIn(value).some(({ month }) => datesIn(literal).some((written) => written.month === month));
}

function datesIn(value: Literal['value']): { date: string; month: string }[] {
  return [...String(value).matchAll(DATES)].map(([date, month = '']) => ({ date, month }));
}

function isNear(month: string, asOf: string): boolean {
  const index = (date: string) => Number(date.slice(0, 4)) * 12 + Number(date.slice(5, 7));
  const apart = index(month) - index(asOf);
  return apart >= -NEAR_MONTHS.before && apart <= NEAR_MONTHS.after;
}

export function describeTie(tie: Tie): string {
  const place = `Line ${tie.line} has ${JSON.stringify(tie.value).slice(0, 100)}`;
  if (tie.to === 'date') return `${place}, which seems to come from the first run's date. Work it out from as_of.`;
  const keys = tie.path.map((key) => `[${/^\d+$/.test(key) ? key : JSON.stringify(key)}]`);
  return `${place}, which seems to come from the first run's input. Read it from job_input${keys.join('')}.`;
}
