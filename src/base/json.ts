import { createHash } from 'node:crypto';
import { configure } from 'safe-stable-stringify';

// `strict` throws on NaN and Infinity, which JSON.stringify would turn into null without a word.
const exact = configure({ deterministic: false, bigint: true, strict: true, circularValue: TypeError });
const sorted = configure({ deterministic: true });

/** JSON that loses nothing: a bigint keeps all its digits, and a value that JSON cannot hold throws. */
export function toJson(value: unknown): string {
  return exact(value, refuseLoss) ?? 'null';
}

/** JSON.stringify writes these as `{}` or `null`, so that rows would go missing without a word. */
function refuseLoss(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const given = this[key];
  if (given instanceof Date && value === null) throw new TypeError('It holds an invalid date.');
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  if (value instanceof Promise) throw new TypeError('It holds a promise. Await it.');
  if (value instanceof Error) throw new TypeError(`It holds an error (${value.message}). Throw it instead.`);
  if (Symbol.iterator in value || Symbol.asyncIterator in value) {
    throw new TypeError('It holds a Map, a Set or an iterator. Turn it into an array or a plain object.');
  }
  return value;
}

/** The same for two values that differ only in the order of their keys. */
export function digest(value: unknown): string {
  return createHash('sha256')
    .update(sorted(value) ?? 'null')
    .digest('hex')
    .slice(0, 32);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
