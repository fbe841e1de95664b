// Finds the places where a script has its first run's input or date written into it.

import type { Literal } from '../definitions/pinning.js';
import type { Origin } from './header.js';

type Path = string[];

export type Tie =
  | (Literal & { to: 'input'; path: Path })
  /** `period` is the first run's day or month, in UTC, as the literal names a day or a month. */
  | (Literal & { to: 'date'; period: string });

const DATES = /(?<!\d)(\d{4}-(?:0[1-9]|1[0-2]))(?:-(\d\d))?(?!\d)/g;
/** "Yesterday", "last quarter" and "next month" are worked out from a run's date, so dates this near count as it. */
const NEAR_MONTHS = { before: 3, after: 1 };

export function findTies(literals: Literal[], origin: Origin): Tie[] {
  const leaves = leavesOf(origin.input, []);
  const spelled = literals.map((literal) => ({ literal, ...spellingOf(literal.value) }));
  const toInput = leaves.flatMap(({ path, was }) => {
    const value = spellingOf(was);
    const holders = spelled.filter((each) => holds(each, value));
    return holders.map(({ literal }): Tie => ({ ...literal, to: 'input', path }));
  });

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

/** A value in the forms in which it is compared. */
function spellingOf(value: Literal['value']) {
  // The quote in O'Brien is escaped in Python and doubled in SQL.
  const unescaped = String(value)
    .replace(/\\[nt]/g, ' ')
    .replace(/\\(?=['"\\])|'(?=')/g, '');
  const months = datesIn(value).map(({ month }) => month);
  return { isNumber: typeof value === 'number', number: Number(value), text: unescaped.toLowerCase(), months };
}
type Spelling = ReturnType<typeof spellingOf>;

/** Whether a literal is the value, has it as a word of its own as a query would, or names a day of the same month. */
function holds({ isNumber, number, text, months }: Spelling, value: Spelling): boolean {
  if (isNumber) return number === value.number;
  const isMidWord = (at: number) => /^(\p{L}{2}|\d{2})$/u.test(text.slice(Math.max(0, at - 1), at + 1));
  for (let at = text.indexOf(value.text); at !== -1; at = text.indexOf(value.text, at + 1)) {
    if (!isMidWord(at) && !isMidWord(at + value.text.length)) return true;
  }
  return months.some((month) => value.months.includes(month));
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
