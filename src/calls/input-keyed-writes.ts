// An adopted tool with no `key` has only its input to identify a write. So a second identical call in a run may be
// deliberate, and a call that changed when its cell ran again may be the same write. A person decides in both cases.

import { flatten } from '../base/json.js';
import { computeEffectId } from '../definitions/effect-key.js';
import type { WriteTool } from '../definitions/tool.js';
import type { OpenCall } from '../journal/calls.js';
import { readIdenticalCalls, readWritesOfCells } from '../journal/calls.js';
import type { Decision } from '../journal/decisions.js';
import { readLostRejections } from '../journal/decisions.js';
import { readUnrepeatedWrites } from '../journal/effect-search.js';
import { readPosition } from '../journal/entries.js';
import type { Sql } from '../journal/journal.js';

/** Text at least this long counts as "content", such as an email's body. Content does not identify a write. */
const MIN_CONTENT_LENGTH = 200;

type DoneWrite = { id: string; input: unknown };

/** Returns the key to use, with the id of the effect that the write resembles, or a rejection that applies to it. */
export async function checkInputKeyedWrite(
  sql: Sql,
  tool: WriteTool,
  call: OpenCall,
  key: string,
): Promise<{ key: string; resembles?: string; rejection?: Decision }> {
  const { unfinishedCells = [], lastCut } = await readPosition(sql, call.runId, call.entry);
  const cellIds = unfinishedCells.map(({ id }) => id);
  const count = await countIdenticalWrites(sql, call, cellIds);
  if (count > 0) return { key: `${key}#${count + 1}`, resembles: computeEffectId(tool, key) };

  const lost = lastCut ? await readUnrepeatedWrites(sql, call) : [];
  const failed = cellIds.length > 0 ? await readWritesOfCells(sql, call, cellIds) : [];
  const rejection = lastCut ? await findRejection(sql, call, lost) : undefined;
  return { key, resembles: findClosestWrite(call, lost, failed), rejection };
}

/**
 * Counts the run's earlier identical writes. The count is part of the key, so it must not depend on when it is taken,
 * or change in a recovery. A declined call therefore counts too, unless it was in an earlier pause in which all the
 * identical calls were declined.
 */
async function countIdenticalWrites(sql: Sql, call: OpenCall, unfinishedCells: string[]): Promise<number> {
  const calls = await readIdenticalCalls(sql, call);
  const pauses = new Set([call.entry, ...calls.filter(({ declined }) => !declined).map(({ entry }) => entry)]);
  // Claude runs an unfinished cell again, and its repeated writes are then answered from the ledger.
  return calls.filter(({ entry, cell }) => pauses.has(entry) && !unfinishedCells.includes(cell ?? '')).length;
}

/** Returns the id of the closest write that a lost or failed cell did, if the call may be a changed copy of it. */
function findClosestWrite(call: OpenCall, lost: DoneWrite[], failed: DoneWrite[]): string | undefined {
  const compare = ({ id, input }: DoneWrite) => ({ id, changes: listChanges(call.input, input) });
  const maxChanges = Math.ceil(flatten(call.input).size / 2);
  const candidates = [
    ...lost.map(compare).filter(({ changes }) => changes.length <= maxChanges),
    // After an error, Claude may rightly skip the writes that were done and continue with similar ones.
    ...failed.map(compare).filter(({ changes }) => changes.every(({ isContent }) => isContent)),
  ];
  return candidates.sort((a, b) => a.changes.length - b.changes.length)[0]?.id;
}

/**
 * Finds a rejection of a lost call that also applies to this call. A decision that comes after the deadline causes a
 * recovery, in which Claude may change the input again, so without this the person could be asked endlessly. A
 * rejection applies if the inputs differ only in content, or in fields that the person has already seen change.
 */
async function findRejection(sql: Sql, call: OpenCall, lost: DoneWrite[]): Promise<Decision | undefined> {
  return (await readLostRejections(sql, call)).find(({ input, resembles }) => {
    const earlier = lost.find(({ id }) => id === resembles);
    const seen = earlier ? listChanges(input, earlier.input).map(({ path }) => path) : [];
    return listChanges(call.input, input).every(({ path, isContent }) => isContent || seen.includes(path));
  });
}

function listChanges(input: unknown, other: unknown): { path: string; isContent: boolean }[] {
  const [values, otherValues] = [flatten(input), flatten(other)];
  return [...new Set([...values.keys(), ...otherValues.keys()])]
    .filter((path) => values.get(path) !== otherValues.get(path))
    .map((path) => ({ path, isContent: String(values.get(path)).length >= MIN_CONTENT_LENGTH }));
}
