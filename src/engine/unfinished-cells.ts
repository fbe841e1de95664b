// Keeps track of the cells that did not run to their end, so that a run cannot complete with their work half done.

import type { EntryBody, Position, UnfinishedCell } from '../journal/entry.js';
import { readWritesByCell } from '../journal/failures.js';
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

/**
 * Finds a cell whose work may be half done when Claude ends: the last cell, or one that made writes which no later
 * cell has continued. `certain` is false for a cell that failed before a successful one, since it may have failed after
 * its last write. Claude is reminded of such a cell, and its word is then accepted.
 */
export async function findUnfinishedWork(sql: Sql, { id, position }: RunState) {
  const { unfinishedCells: cells = [], lastCellUnfinished, pinned } = position;
  const last = cells.at(-1);
  if (!last || pinned) return undefined;
  if (lastCellUnfinished) return { reason: last.reason, certain: true };

  const writes = await readWritesByCell(sql, id);
  const abandoned = cells.filter((cell) => {
    const tools = writes.filter((write) => write.cell === cell.id).map(({ tool }) => tool);
    const resumed = writes.some(
      (write) => write.cell !== cell.id && write.entry >= cell.entry && tools.includes(write.tool),
    );
    return tools.length > 0 && !resumed;
  });
  const cell = abandoned.find(({ reason }) => reason === 'lost') ?? abandoned[0];
  return cell && { reason: cell.reason, certain: cell.reason === 'lost' };
}
