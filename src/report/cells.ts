import { type Block, cellStartedBy } from '../journal/blocks.js';
import type { TimedEntry } from '../journal/report-queries.js';

export interface CellRecord {
  id: string;
  language: 'python' | 'shell' | 'editor';
  code: string;
  /** Null for a cell that has not ended, or whose container was lost before it did. */
  result: { stdout: string; stderr: string; returnCode: number | null } | null;
}

/** All the code that a run began, in order. Cells that were lost are among it, since their calls were made. */
export function cellsOf(entries: TimedEntry[]): CellRecord[] {
  const cells = new Map<string, CellRecord>();
  const begin = (id: string, language: CellRecord['language'], code: string) =>
    cells.set(id, { id, language, code, result: null });
  const end = (id: string, result: CellRecord['result']) => Object.assign(cells.get(id) ?? {}, { result });

  for (const { body } of entries) {
    if (body.kind === 'script') begin(body.cell, 'python', body.code);
    if (body.kind === 'cell') end(body.cell, { stdout: body.stdout, stderr: body.stderr, returnCode: body.returnCode });
    if (body.kind !== 'response') continue;
    for (const block of body.message.content as Block[]) {
      const cell = cellStartedBy(block);
      if (cell && 'input' in block) begin(cell.id, ...sourceOf(cell.code, block.input));
      else if ('tool_use_id' in block && 'content' in block) end(block.tool_use_id, resultOf(block.content));
    }
  }
  return [...cells.values()];
}

/** The container also takes shell commands and edits of files. */
function sourceOf(code: string | undefined, input: unknown): [CellRecord['language'], string] {
  if (code !== undefined) return ['python', code];
  const { command, path } = Object(input);
  return typeof command === 'string' && !path ? ['shell', command] : ['editor', JSON.stringify(input, null, 2)];
}

function resultOf(content: unknown): CellRecord['result'] {
  const { stdout = '', stderr = '', return_code = null, error_code } = Object(content);
  return {
    stdout,
    stderr: error_code ? `The API ended the cell with the error ${error_code}.` : stderr,
    returnCode: return_code,
  };
}
