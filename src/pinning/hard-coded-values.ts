// Finds the literals in a pinned script that seem to come from the input or the date of the run it was pinned from.

import type { Literal } from '../definitions/pinning.js';
import type { ScriptHeader } from './script-header.js';

export type HardCodedValue =
  | (Literal & { source: 'input'; path: string[] })
  /** `period` is the pinned run's day in UTC, or its month if the literal names only a month. */
  | (Literal & { source: 'date'; period: string });

const ISO_DAY_OR_MONTH = /(?<!\d)(\d{4}-(?:0[1-9]|1[0-2]))(?:-(\d\d))?(?!\d)/g;
/** A date this close to the run's date was probably derived from it, as "yesterday", "last quarter" or "next month". */
const NEARBY_MONTHS = { before: 3, after: 1 };

export function findHardCodedValues(literals: Literal[], header: ScriptHeader): HardCodedValue[] {
  const inputValues = flatten(header.input, []);
  const normalizedLiterals = literals.map((literal) => ({ literal, ...normalize(literal.value) }));
  const fromInput = inputValues.flatMap(({ path, value }) => {
    const normalizedValue = normalize(value);
    const matches = normalizedLiterals.filter((literal) => containsValue(literal, normalizedValue));
    return matches.map(({ literal }): HardCodedValue => ({ ...literal, source: 'input', path }));
  });

  const inputDates = inputValues.flatMap(({ value }) => findDates(value));
  const inputPeriods = new Set(inputDates.flatMap(({ date, month }) => [date, month]));
  const fromDate = literals.flatMap((literal) =>
    findDates(literal.value).flatMap(({ date, month }): HardCodedValue | [] => {
      const isDayOfRun = date !== month && header.as_of.startsWith(date);
      const isFromInput = inputPeriods.has(date) || (inputPeriods.has(month) && !isDayOfRun);
      if (isFromInput || !isNearby(month, header.as_of)) return [];
      return { ...literal, source: 'date', period: header.as_of.slice(0, date.length) };
    }),
  );
  return [...fromInput, ...fromDate].sort((a, b) => a.line - b.line);
}

/** Returns every number and non-blank string in a JSON value, with its path. */
function flatten(value: unknown, path: string[]): { path: string[]; value: string | number }[] {
  if (value instanceof Object) return Object.entries(value).flatMap(([key, child]) => flatten(child, [...path, key]));
  return typeof value === 'number' || (typeof value === 'string' && value.trim()) ? [{ path, value }] : [];
}

function normalize(value: Literal['value']) {
  // A quote, as in O'Brien, is escaped in Python and doubled in SQL.
  const unescaped = String(value)
    .replace(/\\[nt]/g, ' ')
    .replace(/\\(?=['"\\])|'(?=')/g, '');
  const months = findDates(value).map(({ month }) => month);
  return { isNumber: typeof value === 'number', number: Number(value), text: unescaped.toLowerCase(), months };
}
type Normalized = ReturnType<typeof normalize>;

/** Returns whether a literal equals the value, contains it as a whole word, or has a date in the same month. */
function containsValue({ isNumber, number, text, months }: Normalized, value: Normalized): boolean {
  if (isNumber) return number === value.number;
  const isMidWord = (index: number) => /^(\p{L}{2}|\d{2})$/u.test(text.slice(Math.max(0, index - 1), index + 1));
  for (let index = text.indexOf(value.text); index !== -1; index = text.indexOf(value.text, index + 1)) {
    if (!isMidWord(index) && !isMidWord(index + value.text.length)) return true;
  }
  return months.some((month) => value.months.includes(month));
}

function findDates(value: Literal['value']): { date: string; month: string }[] {
  return [...String(value).matchAll(ISO_DAY_OR_MONTH)].map(([date, month = '']) => ({ date, month }));
}

function isNearby(month: string, asOf: string): boolean {
  const toMonthNumber = (date: string) => Number(date.slice(0, 4)) * 12 + Number(date.slice(5, 7));
  const monthsApart = toMonthNumber(month) - toMonthNumber(asOf);
  return monthsApart >= -NEARBY_MONTHS.before && monthsApart <= NEARBY_MONTHS.after;
}

export function describeHardCodedValue(literal: HardCodedValue): string {
  const finding = `Line ${literal.line} has ${JSON.stringify(literal.value).slice(0, 100)}, which seems to come from`;
  if (literal.source === 'date') return `${finding} the first run's date. Compute it from as_of.`;
  const subscripts = literal.path.map((key) => `[${/^\d+$/.test(key) ? key : JSON.stringify(key)}]`);
  return `${finding} the first run's input. Read it from job_input${subscripts.join('')}.`;
}
