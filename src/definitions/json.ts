import { createHash } from 'node:crypto';
import { configure } from 'safe-stable-stringify';

// `strict` throws on NaN and Infinity, which JSON.stringify would turn into null without a word.
const exact = configure({ deterministic: false, bigint: true, strict: true, circularValue: TypeError });
const sorted = configure({ deterministic: true });

/** JSON that loses nothing: a bigint keeps all its digits, and a value that JSON cannot hold throws. */
export function toJson(value: unknown): string {
  return exact(value) ?? 'null';
}

/** The same for two values that differ only in the order of their keys. */
export function digest(value: unknown): string {
  return createHash('sha256')
    .update(sorted(value) ?? 'null')
    .digest('hex')
    .slice(0, 32);
}
