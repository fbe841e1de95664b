// An adopted tool with no `key` has only its input to identify a write. So a second identical call in a run may be
// deliberate, and a call that changed when its cell ran again may be the same write. A person decides in both cases.

import { flatten } from '../base/json.js';
import { computeEffectId } from '../definitions/effect-key.js';
import type { WriteTool } from '../definitions/tool.js';
import type { OpenCall } from '../journal/calls.js';
import { readIdenticalCalls, readWritesOfCells } from '../journal/calls.js';
import { readUnrepeatedWrites } from '../journal/effect-search.js';
import { readPosition } from '../journal/entries.js';
import type { Sql } from '../journal/journal.js';

/** Text of this length is content, such as a body or an attachment, and does not say whom or what a write is for. */
const MIN_CONTENT_LENGTH = 200;

/** Returns the key to use, and the id of the effect that the write resembles, if there is one. */
export async function checkInputKeyedWrite(sql: Sql, tool: WriteTool, call: OpenCall, key: string) {
  const { unfinishedCells = [] } = await readPosition(sql, call.runId, call.entry);
  const cellIds = unfinishedCells.map(({ id }) => id);
  const count = await countIdenticalWrites(sql, call, cellIds);
  if (count > 0) return { key: `${key}#${count + 1}`, resembles: computeEffectId(tool, key) };
  return { key, resembles: await findChangedWrite(sql, call, cellIds) };
}

/**
 * The count is part of the key, so it must be the same whenever it is taken, and again after a recovery. A declined
 * call therefore counts, unless it was in an earlier pause whose identical calls were all declined.
 */
async function countIdenticalWrites(sql: Sql, call: OpenCall, unfinishedCells: string[]): Promise<number> {
  const calls = await readIdenticalCalls(sql, call);
  const pauses = new Set([call.entry, ...calls.filter(({ declined }) => !declined).map(({ entry }) => entry)]);
  // Claude runs an unfinished cell again, and its repeated writes are then answered from the ledger.
  return calls.filter(({ entry, cell }) => pauses.has(entry) && !unfinishedCells.includes(cell ?? '')).length;
}

/** Returns the id of the closest write that an earlier run of the cell did, and that has not been requested again. */
async function findChangedWrite(sql: Sql, call: OpenCall, unfinishedCells: string[]): Promise<string | undefined> {
  const values = [...flatten(call.input)];
  const compare = ({ id, input }: { id: string; input: unknown }) => {
    const earlier = flatten(input);
    return { id, changed: values.filter(([path, value]) => earlier.get(path) !== value) };
  };
  const lost = (await readUnrepeatedWrites(sql, call)).map(compare);
  const failed = unfinishedCells.length > 0 ? (await readWritesOfCells(sql, call, unfinishedCells)).map(compare) : [];
  const candidates = [
    ...lost.filter(({ changed }) => changed.length <= Math.ceil(values.length / 2)),
    // After an error, Claude may rightly skip the writes that were done and continue with similar ones.
    ...failed.filter(({ changed }) => changed.every(([, value]) => String(value).length >= MIN_CONTENT_LENGTH)),
  ];
  return candidates.sort((a, b) => a.changed.length - b.changed.length)[0]?.id;
}
