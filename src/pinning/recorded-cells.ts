import { type Block, MISSING_CODE_SCRIPT, parseCellStart } from '../journal/blocks.js';
import type { Entry } from '../journal/entry.js';
import { buildTurns } from '../journal/turns.js';
import { hasUnawaitedWork } from '../sandbox/output.js';

export interface Cell {
  id: string;
  /** The cell's position, counting from 1 and skipping lost cells. */
  number: number;
  /** The Python code. It is undefined for a shell command or a file edit in the hosted container. */
  code: string | undefined;
  /** The entry after which the cell's process started. Cells with the same value share their variables. */
  processStart: number;
  /** The entry in which the cell started running. */
  startEntry: number;
  /** It is undefined if the cell was stopped at a limit or never ran. `stdout` is null if the API encrypted it. */
  result?: { stdout: string | null; returnCode: number; stderr: string };
}

export function isSuccessful({ code, result }: Cell): boolean {
  return code !== undefined && result?.returnCode === 0 && !hasUnawaitedWork(result.stderr);
}

/**
 * Returns a run's cells, hosted or local, from its journal entries. Cells that a recovery removed are only counted:
 * their process was lost with them, so none of the remaining cells depends on them.
 */
export function extractCells(entries: Entry[]): { cells: Cell[]; lostCellCount: number } {
  const cellsById = new Map<string, Partial<Cell>>();
  let processStart = 0;
  let container: string | undefined;
  const markStarted = (id: string, startEntry: number) => {
    const cell = cellsById.get(id) ?? {};
    return cell.startEntry === undefined ? Object.assign(cell, { startEntry, processStart }) : cell;
  };

  for (const { n, body } of entries) {
    switch (body.kind) {
      case 'message':
        if (body.recovery) processStart = n;
        break;
      case 'script':
        if (n > 1) processStart = n;
        cellsById.set(body.cell, { id: body.cell, code: body.code });
        break;
      case 'pause':
        markStarted(body.cell, n);
        break;
      case 'cell':
        markStarted(body.cell, n).result = body.killed ? undefined : body;
        if (body.killed) processStart = n;
        break;
      case 'response': {
        const nextContainer = body.message.container?.id ?? container;
        if (container && nextContainer !== container) processStart = n;
        container = nextContainer;
        for (const [index, block] of (body.message.content as Block[]).entries()) {
          const cell = parseCellStart(block);
          // A local cell starts in a later entry, but a hosted cell is already running.
          if (cell && block.type === 'tool_use')
            cellsById.set(cell.id, { ...cell, code: cell.code ?? MISSING_CODE_SCRIPT });
          else if (cell) cellsById.set(cell.id, { ...cell, startEntry: n, processStart });
          if (!('tool_use_id' in block && 'content' in block && cellsById.has(block.tool_use_id))) continue;
          const { stdout = null, stderr = '', return_code: returnCode, error_code: error } = Object(block.content);
          if (returnCode !== undefined) markStarted(block.tool_use_id, n).result = { stdout, stderr, returnCode };
          // One response can end a process and start the next. The fraction keeps their values distinct.
          if (error === 'execution_time_exceeded') processStart = n + index / body.message.content.length;
        }
      }
    }
  }

  const keptIds = findKeptCellIds(entries);
  const started = [...cellsById.values()].filter((cell): cell is Cell => cell.startEntry !== undefined);
  const cells = started.filter(({ id }) => keptIds.has(id)).map((cell, index) => ({ ...cell, number: index + 1 }));
  return { cells, lostCellCount: started.length - cells.length };
}

/** Returns the ids of the cells still in the transcript. With no transcript, that is a pinned script's last attempt. */
function findKeptCellIds(entries: Entry[]): Set<string> {
  const turns = buildTurns(entries);
  if (turns.length > 0) {
    return new Set(turns.flatMap(({ content }) => content.flatMap((block) => parseCellStart(block)?.id ?? [])));
  }
  return new Set(entries.flatMap(({ body }) => (body.kind === 'script' ? body.cell : [])).slice(-1));
}
