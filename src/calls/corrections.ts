// Decides whether a later call did the work of a call that was refused or declined. Only then can the run complete.

import { groupBy } from '../base/group-by.js';
import type { Scalar } from '../base/json.js';
import { digest, flatten } from '../base/json.js';
import { normalizeKey } from '../definitions/effect-key.js';
import type { SettledCall } from '../journal/failures.js';

/** A settled call, with what today's tool makes of its input. */
export interface CheckedCall extends SettledCall {
  /** For a write, the normalized key. For an invalid input it is a best effort, and may be missing. */
  key?: string;
  /** The paths that the schema refused. `outOfRange` marks a value that was only too large or too small. */
  invalid: { path: string; outOfRange: boolean }[];
  /** The top-level fields that the schema does not have. */
  unknownFields: string[];
}

/** Returns the numbers of the calls of one tool whose work a later call has done. */
export function findCorrectedCalls(calls: CheckedCall[]): number[] {
  const answered = calls.filter(({ undone }) => !undone);
  const lastEntryByKey = new Map(answered.map(({ key, entry }) => [key, entry]));
  const answeredByValues = groupBy(answered, ({ input }) => summarizeValues(input));
  const firstEntryByDigest = new Map(answered.toReversed().map(({ digest, entry }) => [digest, entry]));
  const values = new Map(calls.map((call) => [call, flatten(call.input)]));
  const undone = calls.filter((call) => call.undone && call.state !== 'failed');

  return [...groupBy(undone, ({ step }) => step).values()].flatMap((stepCalls) => {
    const { step, entry: lastEntry = 0 } = stepCalls.at(-1) ?? {};
    // A call that had been answered before is not new work, and each new call corrects at most one call of a step.
    const unused = new Set(
      answered.filter((later) => later.step !== step && (firstEntryByDigest.get(later.digest) ?? 0) > lastEntry),
    );
    const corrected = new Set<CheckedCall>();
    const correct = (call: CheckedCall, by?: CheckedCall) => {
      corrected.add(call);
      if (by) unused.delete(by);
    };

    for (const call of stepCalls) {
      const sameValues = answeredByValues.get(summarizeValues(call.input))?.findLast(({ entry }) => entry > call.entry);
      if (call.key && (lastEntryByKey.get(call.key) ?? 0) > call.entry) correct(call);
      else if (call.invalid.length > 0 && sameValues) correct(call, sameValues);
    }
    const correctedKeys = new Set([...corrected].map(({ key }) => key));
    for (const later of unused) if (later.key && correctedKeys.has(later.key)) unused.delete(later);
    // A write that reached the ledger had a valid key, so only that key can correct it.
    for (const call of stepCalls.filter(
      (each) => !corrected.has(each) && !each.hasEffect && each.state === 'refused',
    )) {
      const isCorrection = createMatcher(call);
      for (const later of unused) {
        if (!isCorrection(values.get(later) ?? new Map(), later.key)) continue;
        correct(call, later);
        break;
      }
    }
    return [...corrected].map(({ seq }) => seq);
  });
}

/** Returns text that is the same for inputs that differ only in the names, types or spelling of their values. */
function summarizeValues(input: unknown): string {
  return digest([...flatten(input).values()].map((value) => normalizeKey(String(value))).sort());
}

/** Returns a test for a corrected input: it keeps every valid value, and replaces the others with similar ones. */
function createMatcher({ input, invalid, unknownFields }: CheckedCall) {
  const before = flatten(input);
  const isUnder = (path: string, parent: string) => parent === '' || path === parent || path.startsWith(`${parent}/`);
  const isUnknown = (path: string) => unknownFields.some((field) => isUnder(path, `/${field}`));
  const isInvalid = (path: string) => invalid.some((issue) => isUnder(path, issue.path));
  // With no invalid value, the input or the result was too large. Claude may then change all but the identifiers.
  const mayChange = (path: string, value: Scalar) =>
    invalid.length > 0 ? isInvalid(path) || isUnknown(path) : !isIdentifier(path, value);
  const kept = [...before].filter(([path, value]) => !mayChange(path, value));
  const misplaced = [...before].flatMap(([path, value]) => (isUnknown(path) ? [value] : []));

  return (after: Map<string, Scalar>, key: string | undefined): boolean =>
    kept.every(([path, value]) => after.has(path) && isSameText(value, after.get(path))) &&
    [...after].every(([path, value]) => {
      const issue = invalid.find((each) => each.path !== '' && isUnder(path, each.path));
      if (!issue) return true;
      const given = [...before].flatMap(([each, old]) => (isUnder(each, issue.path) && old !== null ? [old] : []));
      const olds = (given.length > 0 ? given : misplaced).filter((old) => old !== '');
      if (olds.length === 0 || olds.some((old) => isSameText(old, value))) return true;
      const isInKey = ` ${key} `.includes(` ${normalizeKey(String(value))} `);
      if (issue.outOfRange) return !isInKey;
      return olds.some((old) => shareNumbers(old, value) ?? !isInKey);
    });
}

/** Limits, dates, queries and lists say how much to fetch. Any other value says what to fetch. */
function isIdentifier(path: string, value: Scalar): boolean {
  if (/\/\d+(\/|$)/.test(path)) return false;
  if (typeof value === 'number') return /(id|number|no)$/i.test(path) && Number.isSafeInteger(value);
  return typeof value === 'string' && !/\s|^\d{4}(-|$)/.test(value);
}

function isSameText(one: unknown, other: unknown): boolean {
  return normalizeKey(String(one)) === normalizeKey(String(other));
}

/** Returns whether one value has all the numbers of the other, as `3` and `Q3` do, or undefined if one has none. */
function shareNumbers(one: Scalar, other: Scalar): boolean | undefined {
  const [ones, others] = [one, other].map((value) => String(value).match(/\d+/g)?.map(Number));
  if (!ones || !others) return undefined;
  return ones.every((number) => others.includes(number)) || others.every((number) => ones.includes(number));
}
