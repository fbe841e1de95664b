// What a single value of a call's input says about the call's work.

import type { Scalar } from '../base/json.js';
import { normalizeKey } from '../definitions/effect-key.js';

/** Longer text is not a name. It is compared only for equality, which also bounds the time that it takes. */
const MAX_NAME_LENGTH = 200;

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const ISO_DATE = /^\d{4}-\d\d(-\d\d(T.*)?)?$/;

// These match the end of a value's path.
const ID_FIELD = /(id|number|no|\/(year|quarter|month|period|date|day))$/i;
const PAGE_SIZE_FIELD = /(limit|size|count|top|per_?page|max\w*)$/i;
const FORM_FIELD = /(query|sql|fields|format|detail|view)$/i;
const LIST_ITEM = /\/\d+(\/|$)/;

/** Returns whether a value says what the call is about. Lists, quantities, ranges and queries only say how much. */
export function isIdentifier(path: string, value: Scalar): boolean {
  if (isListItem(path) || FORM_FIELD.test(path)) return false;
  if (typeof value === 'string' && !ISO_DATE.test(value)) return !isLongText(value);
  return ID_FIELD.test(path);
}

export const isPageSize = (path: string) => PAGE_SIZE_FIELD.test(path);
export const isListItem = (path: string) => LIST_ITEM.test(path);

/** Returns whether a value is too long to be a name: a sentence, a query or a document. */
export function isLongText(value: Scalar): boolean {
  return typeof value === 'string' && (isOverlong(value) || value.trim().split(/\s+/).length >= 4);
}

/** Returns whether two values are equal, apart from a name's letter case and punctuation. */
export function isSameValue(before: Scalar, after: Scalar = null): boolean {
  if (before === after) return true;
  if (typeof before !== 'string' || typeof after !== 'string') return false;
  return !isOverlong(before) && !isOverlong(after) && normalizeKey(before) === normalizeKey(after);
}

/** Returns whether two values can be spellings of one thing, as `7` and `INV-2026-007`, or `euro` and `EUR` can. */
export function isRespelling(before: Scalar, after: Scalar): boolean {
  if (isOverlong(before) || isOverlong(after)) return false;
  if (typeof after === 'number') {
    const amount = String(before).match(/^\D*?(-?\d[\d,]*(\.\d+)?)\D*$/)?.[1];
    return Number(amount?.replaceAll(',', '')) === after;
  }
  const isDate = ISO_DATE.test(String(after));
  const [one, other] = [split(before, isDate), split(after, isDate)];
  const [dropped, added] = [subtract(one.numbers, other.numbers), subtract(other.numbers, one.numbers)];
  const sharesNumber = dropped.length < one.numbers.length;
  // A date may gain or lose its day or its time. Any other value may only gain or lose a year.
  if (isDate) return sharesNumber && (dropped.length === 0 || added.length === 0);
  if ((dropped.length > 0 && added.length > 0) || ![...dropped, ...added].every(isYear)) return false;

  const [shorter, longer] = one.letters.length < other.letters.length ? [one, other] : [other, one];
  if (shorter.letters === longer.letters && dropped.length + added.length === 0) return true;
  return longer.letters.startsWith(shorter.letters) && (sharesNumber || shorter.letters.length >= 3);
}

/** Splits a value into its words and numbers, without letter case, punctuation or leading zeros. */
export function toTokens(value: Scalar): string[] {
  return normalizeKey(String(value).slice(0, MAX_NAME_LENGTH)).split(' ');
}

function isOverlong(value: Scalar): boolean {
  return String(value).length > MAX_NAME_LENGTH;
}

function split(value: Scalar, isDate: boolean) {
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
function subtract(items: string[], others: string[]): string[] {
  const rest = [...items];
  for (const other of others) if (rest.includes(other)) rest.splice(rest.indexOf(other), 1);
  return rest;
}
