// Decides which fields of its input a pinned script must read, and builds the error for a script that does not.

import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../base/json.js';
import type { FieldPath } from '../sandbox/python.js';
import { parseHeader } from './script-header.js';

const MAX_FIELDS_LISTED = 10;

/** Returns the fields in which `input` differs from the input in the script's header, or all if there is no header. */
export function findFieldsToRead(script: string, input: unknown): FieldPath[] {
  return findChangedFields(parseHeader(script)?.input, input);
}

/** Lists the fields that were changed, added or removed. A list counts as one field, and so does a removed object. */
export function findChangedFields(original: unknown, current: unknown): FieldPath[] {
  if (!isRecord(current)) return [];
  const before = new Map(isRecord(original) ? Object.entries(original) : []);
  const after = new Map(Object.entries(current));
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((key) => {
    if (isDeepStrictEqual(before.get(key), after.get(key))) return [];
    const nested = findChangedFields(before.get(key), after.get(key));
    return nested.length > 0 ? nested.map((path) => [key, ...path]) : [[key]];
  });
}

export function formatFields(fields: FieldPath[]): string {
  const listed = fields
    .slice(0, MAX_FIELDS_LISTED)
    .map((path) => `job_input${path.map((key) => `[${JSON.stringify(key)}]`).join('')}`);
  const others = fields.length - listed.length;
  return `${listed.join(', ')}${others > 0 ? ` and ${others} more` : ''}`;
}

/** `write` names the tool that the script was about to call. Without it, the script ran to its end. */
export function describeUnreadFields(fields: FieldPath[], write?: string): string {
  const finding = write ? `It tried to call ${write} before reading` : 'It never read';
  return [
    `${finding} ${formatFields(fields)}, so it may have been written for another input.`,
    'Edit it to take each such value from job_input before its first write, or pin a run with this input.',
    'If a field does not matter, read it with .get() at the top of the script.',
  ].join(' ');
}
