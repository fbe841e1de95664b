// Compares the input of a refused call with the input of a later call of the same tool.

import type { Scalar } from '../base/json.js';
import {
  differsByPrefix,
  isIdentifier,
  isIdField,
  isLongText,
  isPageSize,
  isRespelling,
  isSameValue,
  toTokens,
} from './similar-values.js';

export interface CheckedInput {
  /** Each value by its path, such as `/lines/0/amount`. The tool's notes are left out. */
  values: Map<string, Scalar>;
  /** The paths that the tool's schema refuses, including those of missing fields. */
  invalidPaths: string[];
  /** The paths of the values that the schema has no field for. */
  unknownPaths: Set<string>;
  /** For a write, the normalized key. It is missing if `key` cannot be computed from an invalid input. */
  key?: string;
}

/**
 * How a later input relates to a refused input.
 * - `respelled`: it has the same values in a form that the tool accepts, or asks for a smaller page.
 * - `revised`: it keeps the valid values, and replaces those that were invalid or asked for too much.
 * - `different`: it asks for other work.
 */
export type Match = 'respelled' | 'revised' | 'different';

export function compareInputs(refused: CheckedInput, later: CheckedInput): Match {
  const hasBadFields = refused.invalidPaths.some((path) => path !== '') || refused.unknownPaths.size > 0;
  let match: Match = 'respelled';
  for (const each of hasBadFields ? compareFields(refused, later) : compareIdentifiers(refused, later)) {
    if (each === 'different') return each;
    if (each === 'revised') match = each;
  }
  return match;
}

/** For a write that its tool declined. No value is known to be wrong, so only the spelling of an id may change. */
export function isRespelledWrite(declined: CheckedInput, later: CheckedInput): boolean {
  const isKept = ([path, value]: [string, Scalar]) =>
    isSameValue(value, later.values.get(path)) || differsByPrefix(value, later.values.get(path));
  return declined.values.size === later.values.size && [...declined.values].every(isKept);
}

/** For a refusal that names no field, such as an oversized input or result. Only the identifiers must be kept. */
function* compareIdentifiers(refused: CheckedInput, later: CheckedInput): Iterable<Match> {
  for (const [path, value] of refused.values) {
    const after = later.values.get(path);
    if (isSameValue(value, after) || isSmallerPage(path, value, after, later)) continue;
    yield isIdentifier(path, value) ? 'different' : 'revised';
  }
}

/** For a refusal that names fields. Each valid value must be kept, and each invalid value must be fixed. */
function* compareFields(refused: CheckedInput, later: CheckedInput): Iterable<Match> {
  const invalidPaths = new Set(refused.invalidPaths);
  const invalidValues = new Map(refused.invalidPaths.map((path) => [path, new Set<Scalar>()]));
  const misplacedValues = new Set<Scalar>();
  for (const [path, value] of refused.values) {
    const invalidPath = findAncestor(path, invalidPaths);
    if (refused.unknownPaths.has(path)) misplacedValues.add(value);
    else if (invalidPath !== undefined) invalidValues.get(invalidPath)?.add(value);
    else if (!isSameValue(value, later.values.get(path))) yield 'different';
  }

  for (const [path, value] of later.values) {
    const invalidPath = findAncestor(path, invalidPaths);
    if (invalidPath === undefined) continue;
    // The value for a missing field may have been sent under a wrong name.
    const given = invalidValues.get(invalidPath);
    if (given?.has(value) || isSmallerPage(path, refused.values.get(path), value, later)) continue;
    const before = [...(given?.size ? given : misplacedValues)].filter((old) => old !== null && old !== '');
    if (before.some((old) => isRespelling(old, value))) continue;
    // A misplaced name was not itself refused, so another name is no fix for it.
    const isOtherName = (old: Scalar) => !given?.size && isName(path, old) && isName(path, value);
    const mayReplace = (old: Scalar) => !isOtherName(old) && isPlausibleFix(path, old, value, later.key);
    yield before.length === 0 || before.some(mayReplace) ? 'revised' : 'different';
  }
}

function isName(path: string, value: Scalar): boolean {
  return typeof value === 'string' && isIdentifier(path, value) && !/\d/.test(value);
}

/** Returns whether a read now asks for fewer results. An input with a `key` is a write, which has no pages. */
function isSmallerPage(path: string, before: unknown, after: unknown, { key }: CheckedInput): boolean {
  return key === undefined && typeof before === 'number' && Number(after) < before && isPageSize(path);
}

/** Returns whether `after` can be a fix for the invalid value `before`, although it is not another spelling of it. */
function isPlausibleFix(path: string, before: Scalar, after: Scalar, key: string | undefined): boolean {
  // If the new value is part of a write's key, the later call is a different effect.
  if (key !== undefined && ` ${key} `.includes(` ${toTokens(after).join(' ')} `)) return false;
  // A quantity was out of range, or a text was too long.
  if (typeof before === 'number' && typeof after === 'number') return !isIdField(path);
  if (isLongText(before) && isLongText(after)) return true;
  // Values with different digits refer to different things. For a write, so does a new id or email address.
  if (/\d/.test(String(before)) && /\d/.test(String(after))) return false;
  return key === undefined || !(typeof after === 'string' && isIdentifier(path, after) && /[\d@]/.test(after));
}

/** Returns the path itself or its nearest ancestor, if that is among `paths`. The whole input has the empty path. */
function findAncestor(path: string, paths: Set<string>): string | undefined {
  if (paths.has(path)) return path;
  return path === '' ? undefined : findAncestor(path.slice(0, path.lastIndexOf('/')), paths);
}
