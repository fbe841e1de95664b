// Decides which refused or declined calls of one tool were corrected. Any other such call makes its run incomplete.
//
// A call is corrected by a later call that was answered, which means that it succeeded or was declined as expected.
// The first of these rules that applies is used:
// 1. The later call is a write with the same key. Only this rule applies to a key conflict.
// 2. The later call has the same input, respelled. This is the last rule that applies to a declined write.
// 3. The later call has a revised input, and is new: it was first made after the refused call's cell had ended.
//    Within a cell, a call with other values is more likely the next item of a loop.
//
// A later call corrects at most one call of each cell, so a fan-out must be made again in full. It can correct calls
// of several cells, since Claude may need several tries. compare-inputs.ts defines "respelled" and "revised".

import { groupBy } from '../base/group-by.js';
import type { Scalar } from '../base/json.js';
import type { SettledCall } from '../journal/failures.js';
import type { CheckedInput } from './compare-inputs.js';
import { compareInputs, isRespelledWrite } from './compare-inputs.js';
import { isListItem, toTokens } from './similar-values.js';
import { TokenIndex } from './token-index.js';

export type CheckedCall = SettledCall & CheckedInput & { isWrite: boolean };

/** Returns the numbers of the corrected calls. `calls` are in the order in which they were made. */
export function findCorrectedCalls(calls: CheckedCall[]): number[] {
  const answered = calls.filter(({ undone }) => !undone);
  const undone = calls.filter(({ undone, state }) => undone && state !== 'failed');
  const tokens = new Map(calls.map((call) => [call, listTokens(call)]));
  const tokensOf = (call: CheckedCall) => tokens.get(call) ?? [];

  return [...groupBy(undone, ({ step }) => step).values()].flatMap((cellCalls) => {
    const corrected = findCorrectedInCell(cellCalls, answered, tokensOf);
    return cellCalls.filter(({ digest }) => corrected.has(digest)).map(({ seq }) => seq);
  });
}

/** Applies the rules to one cell's undone calls. Returns digests, because identical calls are the same work. */
function findCorrectedInCell(
  cellCalls: CheckedCall[],
  answered: CheckedCall[],
  tokensOf: (call: CheckedCall) => string[],
): Set<string> {
  const [firstEntry, lastEntry] = [cellCalls[0]?.entry ?? 0, cellCalls.at(-1)?.entry ?? 0];
  const calls = [...new Map(cellCalls.map((call) => [call.digest, call])).values()];
  const laterCalls = answered.filter(({ entry }) => entry > firstEntry);

  const lastEntryByKey = new Map(laterCalls.map(({ key, entry }) => [key, entry]));
  const withSameKey = calls.filter(({ key, entry }) => key !== undefined && (lastEntryByKey.get(key) ?? 0) > entry);
  const corrected = new Set(withSameKey.map(({ digest }) => digest));

  const usedKeys = new Set(withSameKey.map(({ key }) => key));
  const distinctCalls = new Map(laterCalls.map((call) => [call.digest, call])).values();
  const unused = new TokenIndex(
    [...distinctCalls].filter(({ key }) => !usedKeys.has(key)),
    tokensOf,
  );
  const laterTokens = new Set(laterCalls.flatMap(tokensOf));
  const isDeclinedWrite = ({ isWrite, state }: CheckedCall) => isWrite && state === 'declined';
  const correctable = calls.filter(
    (call) =>
      isDeclinedWrite(call) ||
      ((call.state === 'refused' || !call.isWrite) && !call.hasEffect && !dropsListItems(call, laterTokens)),
  );

  const isRespelled = (call: CheckedCall, later: CheckedCall) =>
    later.entry > call.entry &&
    (isDeclinedWrite(call) ? isRespelledWrite(call, later) : compareInputs(call, later) === 'respelled');
  const isRevised = (call: CheckedCall, later: CheckedCall) =>
    !isDeclinedWrite(call) &&
    later.step !== call.step &&
    later.firstEntry > lastEntry &&
    compareInputs(call, later) === 'revised';
  for (const rule of [isRespelled, isRevised]) {
    for (const call of correctable) {
      if (!corrected.has(call.digest) && unused.take(call, (later) => rule(call, later))) corrected.add(call.digest);
    }
  }
  return corrected;
}

/**
 * Lists the words and numbers of an input, by which similar calls are looked up. A token that repeats gets a suffix, so
 * that an input with two 10s can be told from the many inputs that have one.
 */
function listTokens({ values }: CheckedCall): string[] {
  const groups = groupBy([...values.values()].flatMap(toTokens), (token) => token);
  return [...groups].flatMap(([token, repeats]) =>
    repeats.map((_, index) => (index === 0 ? token : `${token}#${index}`)),
  );
}

/** A write whose list was too long is corrected only if the later calls, together, have all of its items. */
function dropsListItems(
  { isWrite, values, invalidPaths, unknownPaths }: CheckedCall,
  laterTokens: Set<string>,
): boolean {
  const invalid = new Set([...invalidPaths, ...unknownPaths]);
  const isDropped = ([path, value]: [string, Scalar]) =>
    isListItem(path) && !invalid.has(path) && !toTokens(value).every((token) => laterTokens.has(token));
  return isWrite && [...values].some(isDropped);
}
