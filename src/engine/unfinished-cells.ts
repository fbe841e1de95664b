// Keeps track of the cells that did not run to their end. unfinished-work.ts judges whether they left work undone.

import type { EntryBody, Position, UnfinishedCell } from '../journal/entry.js';
import type { StartedRun } from '../journal/run-state.js';
import { hasUnawaitedWork } from '../sandbox/output.js';

type Reason = UnfinishedCell['reason'];

export interface CellEnding {
  id: string;
  /** It is missing if the cell ran to its end. */
  reason?: Reason;
  stderr?: string;
}

/** Returns how a new entry changes the position's record of unfinished cells. */
export function trackUnfinishedCells(run: StartedRun, body: EntryBody): Partial<Position> {
  const endings = body.kind === 'message' && body.recovery ? findLostCells(run) : findCellEndings(body);
  if (endings.length === 0) return {};
  const unfinished = endings.flatMap(({ id, reason }) => (reason ? { id, reason, entry: run.n + 1 } : []));
  const all = [...(run.position.unfinishedCells ?? []), ...unfinished];
  return all.length > 0 ? { unfinishedCells: all, lastCellUnfinished: !!endings.at(-1)?.reason } : {};
}

function findLostCells({ plan, position }: StartedRun): CellEnding[] {
  // A hosted cell that has made no call may be a shell command.
  const lost = position.cells.filter((cell) => cell.firstPause || plan.execution === 'local');
  return lost.map(({ id }) => ({ id, reason: position.pinned ? 'raised' : 'lost' }));
}

/** Lists the Python cells whose result is in this entry. */
export function findCellEndings(body: EntryBody): CellEnding[] {
  if (body.kind === 'cell') return [toEnding(body.cell, !!body.killed, body.returnCode, body.stderr)];
  if (body.kind !== 'response') return [];
  return body.message.content.flatMap((block) => {
    if (block.type !== 'code_execution_tool_result') return [];
    const { return_code: returnCode, error_code: error, stderr } = Object(block.content);
    return toEnding(block.tool_use_id, error === 'execution_time_exceeded', returnCode, stderr ?? '');
  });
}

function toEnding(id: string, killed: boolean, returnCode: number | undefined, stderr: string): CellEnding {
  if (killed) return { id, reason: 'killed' };
  if (returnCode !== 0) return { id, reason: 'raised', stderr };
  return hasUnawaitedWork(stderr) ? { id, reason: 'unawaited' } : { id };
}
