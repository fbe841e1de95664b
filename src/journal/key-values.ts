// The input values that a key was made from. They find a recorded effect again after its tool's `key` has changed.

import { digest, flatten } from '../base/json.js';

/** A key is described by at most this many values, the longest first. */
const MAX_KEY_VALUES = 3;
/** Each combination of an input's values costs an index lookup, so only its first values are combined. */
const MAX_VALUES = { alone: 20, combined: 8 };
const MAX_VALUE_LENGTH = 200;

/** Returns a digest of the input's values that appear in the key, or null if none does. */
export function computeKeyValuesDigest(key: string, input: unknown): string | null {
  const inKey = listValues(input).filter((value) => key.toLowerCase().includes(value));
  const longest = inKey.toSorted((a, b) => b.length - a.length).slice(0, MAX_KEY_VALUES);
  return longest.length > 0 ? digest(longest.sort()) : null;
}

/** Returns every digest that `computeKeyValuesDigest` could return for a key that was made from this input. */
export function listKeyValuesDigests(input: unknown): string[] {
  const values = listValues(input).slice(0, MAX_VALUES.alone);
  const combinations: string[][] = [[]];
  for (const value of values.slice(0, MAX_VALUES.combined)) {
    combinations.push(...combinations.filter(({ length }) => length < MAX_KEY_VALUES).map((each) => [...each, value]));
  }
  const alone = values.slice(MAX_VALUES.combined).map((value) => [value]);
  return [...combinations.slice(1), ...alone].map((each) => digest(each.toSorted()));
}

/** Dates are left out, because a new `key` may use more or less of a date than the old one did. */
function listValues(input: unknown): string[] {
  const values = [...flatten(input).values()].map((value) => String(value).trim().toLowerCase());
  return [...new Set(values)].filter(
    (text) => text && text.length <= MAX_VALUE_LENGTH && !/^\d{4}-\d\d(-|$)/.test(text),
  );
}
