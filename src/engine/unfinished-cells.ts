// Keeps track of the cells that did not run to their end, so that a run cannot complete with their work half done.

import type { EntryBody, Position, UnfinishedCell } from '../journal/entry.js';
import type { CellCall } from '../journal/failures.js';
import { readCellCalls } from '../journal/failures.js';
import type { Sql } from '../journal/journal.js';
import type { RunState, StartedRun } from '../journal/run-state.js';

type Reason = UnfinishedCell['reason'];

/** Returns how a new entry changes the position's record of unfinished cells. */
export function trackUnfinishedCells(run: StartedRun, body: EntryBody): Partial<Position> {
  const endings = findCellEndings(run, body);
  if (endings.length === 0) return {};
  const unfinished = endings.flatMap(({ id, reason }) => (reason ? { id, reason, entry: run.n + 1 } : []));
  const all = [...(run.position.unfinishedCells ?? []), ...unfinished];
  return all.length > 0 ? { unfinishedCells: all, lastCellUnfinished: !!endings.at(-1)?.reason } : {};
}

/** Lists the Python cells that end with this entry. Those that ran to their end have no `reason`. */
function findCellEndings({ plan, position }: StartedRun, body: EntryBody): { id: string; reason?: Reason }[] {
  if (body.kind === 'cell') {
    return [{ id: body.cell, reason: body.killed ? 'killed' : body.returnCode === 0 ? undefined : 'raised' }];
  }
  if (body.kind === 'message' && body.recovery) {
    // A hosted cell that has made no call may be a shell command.
    const lost = position.cells.filter((cell) => cell.firstPause || plan.execution === 'local');
    return lost.map(({ id }) => ({ id, reason: position.pinned ? 'raised' : 'lost' }));
  }
  if (body.kind !== 'response') return [];
  return body.message.content.flatMap((block) => {
    if (block.type !== 'code_execution_tool_result') return [];
    const { return_code: returnCode, error_code: error } = Object(block.content);
    const reason = error === 'execution_time_exceeded' ? 'killed' : returnCode === 0 ? undefined : 'raised';
    return { id: block.tool_use_id, reason };
  });
}

export interface UnfinishedWork {
  reason: Reason;
  /**
   * Whether work is known to be missing. It is false for a cell that failed before a successful cell, since the failure
   * may have come after its last write. Claude is reminded of such a cell once, and may then complete the run.
   */
  certain: boolean;
}

/** Finds an unfinished cell that may have left work undone: the last cell, or one that no later call has continued. */
export async function findUnfinishedWork(sql: Sql, { id, position }: RunState): Promise<UnfinishedWork | undefined> {
  const { unfinishedCells: cells = [], lastCellUnfinished, pinned } = position;
  const last = cells.at(-1);
  if (!last || pinned) return undefined;
  if (lastCellUnfinished) return { reason: last.reason, certain: true };

  const calls = await readCellCalls(sql, id);
  const abandoned = cells.filter((cell) => isAbandoned(cell, calls));
  const cell = abandoned.find(({ reason }) => reason === 'lost') ?? abandoned[0];
  return cell && { reason: cell.reason, certain: cell.reason === 'lost' };
}

function isAbandoned(cell: UnfinishedCell, calls: CellCall[]): boolean {
  const own = calls.filter((call) => call.cell === cell.id);
  const later = calls.filter((call) => call.cell !== cell.id && call.entry >= cell.entry);
  const writes = own.filter(({ effectId }) => effectId !== null);
  // A cell that only read matters only if it was lost and nothing followed. Otherwise Claude has seen its error.
  if (writes.length === 0) return cell.reason === 'lost' && own.length > 0 && later.length === 0;

  // The work was continued if later calls made a new write with one of the cell's tools, or repeated its last writes.
  const tools = new Set(writes.map(({ tool }) => tool));
  const effects = new Set(writes.map(({ effectId }) => effectId));
  const gotFurther = later.some(({ tool, effectId }) => tools.has(tool) && effectId !== null && !effects.has(effectId));
  const laterEffects = new Set(later.map(({ effectId }) => effectId));
  const lastWrites = writes.filter(({ entry }) => entry === writes.at(-1)?.entry);
  return !gotFurther && !lastWrites.every(({ effectId }) => laterEffects.has(effectId));
}
