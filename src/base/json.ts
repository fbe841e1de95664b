import { createHash } from 'node:crypto';
import { configure } from 'safe-stable-stringify';

// `strict` throws on NaN and Infinity, which JSON.stringify would silently turn into null.
const stringifyStrictly = configure({ deterministic: false, bigint: true, strict: true, circularValue: TypeError });
const stringifySorted = configure({ deterministic: true });

/** Serializes without losing data: a bigint keeps all its digits, and a value that JSON cannot represent throws. */
export function toJson(value: unknown): string {
  return stringifyStrictly(value, rejectLossyValue) ?? 'null';
}

/** Throws for the values that JSON.stringify writes as `{}` or `null`, since their data would be silently lost. */
function rejectLossyValue(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (this[key] instanceof Date && value === null) throw new TypeError('It holds an invalid date.');
  if (!isRecord(value)) return value;
  if (value instanceof Promise) throw new TypeError('It holds a promise. Await it.');
  if (value instanceof Error) throw new TypeError(`It holds an error (${value.message}). Throw it instead.`);
  if (Symbol.iterator in value || Symbol.asyncIterator in value) {
    throw new TypeError('It holds a Map, a Set or an iterator. Turn it into an array or a plain object.');
  }
  return value;
}

/** Returns a hash of a value's JSON. The order of object keys does not affect it. */
export function digest(value: unknown): string {
  const json = stringifySorted(value) ?? 'null';
  return createHash('sha256').update(json).digest('hex').slice(0, 32);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns every scalar in a JSON value by its path, such as `/lines/0/amount`. */
export function flatten(value: unknown, path = '', scalars = new Map<string, Scalar>()): Map<string, Scalar> {
  if (!(value instanceof Object)) return scalars.set(path, value as Scalar);
  for (const [key, inner] of Object.entries(value)) flatten(inner, `${path}/${key}`, scalars);
  return scalars;
}

export type Scalar = string | number | boolean | null;
