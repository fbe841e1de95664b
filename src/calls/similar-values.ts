// Heuristics on single input values: which ones identify a call's work, and which are spellings of the same thing.

import type { Scalar } from '../base/json.js';
import { normalizeKey } from '../definitions/effect-key.js';

/** Longer text is not treated as a name. It is only compared for equality, which keeps comparisons fast. */
const MAX_NAME_LENGTH = 200;

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const ISO_DATE = /^\d{4}-\d\d(-\d\d(T.*)?)?$/;

// These match a field's name in lower case, with a space between its words.
const ID_FIELD = /\b(id|number|no)$|^(year|quarter|month|period|date|day)$/;
const PAGE_SIZE_FIELD = /^(limit|size|count|top|n|page ?size|per page|max\b.*)$/;
const RANGE_FIELD = /\b(min|offset|page|days|weeks|months|rows|bytes|depth|from|to|start|end|since|until)\b/;
const QUERY_OR_FORMAT_FIELD = /\b(query|sql|fields|format|detail|view)$/;
const LIST_ITEM = /\/\d+(\/|$)/;

/** Returns whether a value identifies what the call is about. Lists, limits, ranges and queries do not. */
export function isIdentifier(path: string, value: Scalar): boolean {
  if (isListItem(path) || QUERY_OR_FORMAT_FIELD.test(toFieldName(path))) return false;
  if (typeof value === 'number') return isIdField(path) || !(isPageSize(path) || RANGE_FIELD.test(toFieldName(path)));
  return typeof value === 'string' && (ISO_DATE.test(value) ? isIdField(path) : !isLongText(value));
}

export const isIdField = (path: string) => ID_FIELD.test(toFieldName(path));
export const isPageSize = (path: string) => PAGE_SIZE_FIELD.test(toFieldName(path));
export const isListItem = (path: string) => LIST_ITEM.test(path);

/** Returns whether a value is a sentence, a query or a document, and so is not a name. */
export function isLongText(value: Scalar): boolean {
  return typeof value === 'string' && (exceedsNameLength(value) || value.trim().split(/\s+/).length >= 4);
}

/** Returns whether two values are equal, apart from a name's letter case and punctuation. */
export function isSameValue(before: Scalar, after: Scalar = null): boolean {
  if (before === after) return true;
  if (typeof before !== 'string' || typeof after !== 'string') return false;
  return !exceedsNameLength(before) && !exceedsNameLength(after) && normalizeKey(before) === normalizeKey(after);
}

/** Returns whether two values can be spellings of one thing, as `7` and `INV-2026-007`, or `euro` and `EUR` can. */
export function isRespelling(before: Scalar, after: Scalar): boolean {
  if (exceedsNameLength(before) || exceedsNameLength(after)) return false;
  if (typeof after === 'number') {
    const amount = String(before).match(/^\D*?(-?\d[\d,]*(\.\d+)?)\D*$/)?.[1];
    return Number(amount?.replaceAll(',', '')) === after;
  }
  const isDate = ISO_DATE.test(String(after));
  const [one, other] = [splitNumbersAndLetters(before, isDate), splitNumbersAndLetters(after, isDate)];
  const [dropped, added] = [subtract(one.numbers, other.numbers), subtract(other.numbers, one.numbers)];
  const sharesNumber = dropped.length < one.numbers.length;
  // A date may gain or lose its day or its time. Any other value may only gain or lose a year.
  if (isDate) return sharesNumber && (dropped.length === 0 || added.length === 0);
  if ((dropped.length > 0 && added.length > 0) || ![...dropped, ...added].every(isYear)) return false;

  const [shorter, longer] = one.letters.length < other.letters.length ? [one, other] : [other, one];
  if (shorter.letters === longer.letters && dropped.length + added.length === 0) return true;
  return longer.letters.startsWith(shorter.letters) && (sharesNumber || shorter.letters.length >= 3);
}

/** Returns whether two ids differ only by a prefix that one of them lacks, as `1001` and `INV-1001` do. */
export function differsByPrefix(before: Scalar, after: Scalar = null): boolean {
  if (typeof before !== 'string' || typeof after !== 'string' || !/\d/.test(before)) return false;
  const [one, other] = [` ${toTokens(before).join(' ')}`, ` ${toTokens(after).join(' ')}`];
  return (one.endsWith(other) || other.endsWith(one)) && isRespelling(before, after);
}

/** Splits a value into its words and numbers, without letter case, punctuation or leading zeros. */
export function toTokens(value: Scalar): string[] {
  return normalizeKey(String(value).slice(0, MAX_NAME_LENGTH)).split(' ');
}

function toFieldName(path: string): string {
  const field = path.slice(path.lastIndexOf('/') + 1);
  return field.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
}

function exceedsNameLength(value: Scalar): boolean {
  return String(value).length > MAX_NAME_LENGTH;
}

function splitNumbersAndLetters(value: Scalar, isDate: boolean) {
  const tokens = toTokens(value).map((token) => (isDate && toMonthNumber(token)) || token);
  const isNumber = (token: string) => /^\d/.test(token);
  return { numbers: tokens.filter(isNumber), letters: tokens.filter((token) => !isNumber(token)).join('') };
}

function toMonthNumber(word: string): string | undefined {
  const index = word.length < 3 ? -1 : MONTHS.findIndex((month) => month.startsWith(word));
  return index < 0 ? undefined : String(index + 1);
}

function isYear(number: string): boolean {
  return /^20\d\d$/.test(number);
}

/** Removes one item from `items` for each equal item in `others`. */
export function subtract(items: string[], others: string[]): string[] {
  const rest = [...items];
  for (const other of others) if (rest.includes(other)) rest.splice(rest.indexOf(other), 1);
  return rest;
}
