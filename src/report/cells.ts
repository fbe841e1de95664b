import { type Block, parseCellStart } from '../journal/blocks.js';
import type { TimedEntry } from '../journal/report-queries.js';

export interface CellRecord {
  id: string;
  language: 'python' | 'shell' | 'editor';
  code: string;
  /** This is null for a cell that has not ended, or whose container was lost before it did. */
  result: { stdout: string; stderr: string; returnCode: number | null } | null;
}

/** Returns every cell that a run started, in order. Lost cells are included, because their calls were made. */
export function buildCellRecords(entries: TimedEntry[]): CellRecord[] {
  const cells = new Map<string, CellRecord>();
  const addCell = (id: string, language: CellRecord['language'], code: string) =>
    cells.set(id, { id, language, code, result: null });
  const setResult = (id: string, result: CellRecord['result']) => Object.assign(cells.get(id) ?? {}, { result });

  for (const { body } of entries) {
    if (body.kind === 'script') addCell(body.cell, 'python', body.code);
    if (body.kind === 'cell') {
      setResult(body.cell, { stdout: body.stdout, stderr: body.stderr, returnCode: body.returnCode });
    }
    if (body.kind !== 'response') continue;
    for (const block of body.message.content as Block[]) {
      const cell = parseCellStart(block);
      if (cell && 'input' in block) addCell(cell.id, ...parseSource(cell.code, block.input));
      else if ('tool_use_id' in block && 'content' in block) setResult(block.tool_use_id, parseResult(block.content));
    }
  }
  return [...cells.values()];
}

/** The hosted container also runs shell commands and file edits. */
function parseSource(code: string | undefined, input: unknown): [CellRecord['language'], string] {
  if (code !== undefined) return ['python', code];
  const { command, path } = Object(input);
  return typeof command === 'string' && !path ? ['shell', command] : ['editor', JSON.stringify(input, null, 2)];
}

function parseResult(content: unknown): CellRecord['result'] {
  const { stdout = '', stderr = '', return_code = null, error_code } = Object(content);
  const apiError = error_code && `The API ended the cell with the error ${error_code}.`;
  return { stdout, stderr: apiError || stderr, returnCode: return_code };
}
