// A run's cells as its log tells of them, whether they ran hosted or local.

import { type Block, cellStartedBy, MISSING_CODE } from '../journal/blocks.js';
import type { Entry } from '../journal/entry.js';
import { turnsOf } from '../journal/turns.js';

export interface Printed {
  /** Null where the API has encrypted it. */
  stdout: string | null;
  returnCode: number;
}

export interface Cell {
  id: string;
  /** From 1, among the cells that were not lost. */
  number: number;
  /** Undefined for a shell command or a file edit in the hosted container. */
  code: string | undefined;
  /** The entry after which its process began. Cells with the same one share their variables. */
  since: number;
  /** The entry in which it began to run. */
  began: number;
  /** Undefined if it was stopped at a limit, or never ran. */
  printed?: Printed;
}

export interface Cells {
  cells: Cell[];
  /** Those that a recovery cut out. Their process went with them, so nothing that remains rests on them. */
  lost: number;
}

export function cellsOf(entries: Entry[]): Cells {
  const all = new Map<string, Omit<Cell, 'number' | 'since' | 'began'> & Partial<Cell>>();
  let since = 0;
  let container: string | undefined;
  const begin = (id: string, n: number) => {
    const cell = all.get(id);
    if (cell && cell.began === undefined) Object.assign(cell, { began: n, since });
    return cell ?? ({} as Partial<Cell>);
  };

  for (const { n, body } of entries) {
    switch (body.kind) {
      case 'message':
        if (body.recovery) since = n;
        break;
      case 'script':
        if (n > 1) since = n;
        all.set(body.cell, { id: body.cell, code: body.code });
        break;
      case 'pause':
        begin(body.cell, n);
        break;
      case 'cell':
        begin(body.cell, n).printed = body.killed ? undefined : body;
        if (body.killed) since = n;
        break;
      case 'response': {
        const id = body.message.container?.id ?? container;
        if (container && id !== container) since = n;
        container = id;
        for (const [index, block] of (body.message.content as Block[]).entries()) {
          const cell = cellStartedBy(block);
          if (cell && block.type === 'tool_use') all.set(cell.id, { id: cell.id, code: cell.code ?? MISSING_CODE });
          else if (cell) all.set(cell.id, { id: cell.id, code: cell.code, began: n, since });
          if (!('tool_use_id' in block && 'content' in block && all.has(block.tool_use_id))) continue;
          const { stdout = null, return_code: returnCode, error_code: error } = Object(block.content);
          if (returnCode !== undefined) begin(block.tool_use_id, n).printed = { stdout, returnCode };
          // One response can end a process and begin the next.
          if (error === 'execution_time_exceeded') since = n + index / body.message.content.length;
        }
      }
    }
  }

  const kept = keptIds(entries);
  const ran = [...all.values()].filter((cell): cell is Cell => cell.began !== undefined);
  const cells = ran.filter(({ id }) => kept.has(id)).map((cell, index) => ({ ...cell, number: index + 1 }));
  return { cells, lost: ran.length - cells.length };
}

/** The cells that are still in the transcript, or else the last go of a pinned script. */
function keptIds(entries: Entry[]): Set<string> {
  const turns = turnsOf(entries);
  if (turns.length > 0) {
    return new Set(turns.flatMap(({ content }) => content.flatMap((block) => cellStartedBy(block)?.id ?? [])));
  }
  return new Set(entries.flatMap(({ body }) => (body.kind === 'script' ? body.cell : [])).slice(-1));
}
