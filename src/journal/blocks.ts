// Finds cells among the content blocks of a run's entries.

import type { BetaContentBlockParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { CODE_EXECUTION, RUN_PYTHON } from '../definitions/tool-names.js';
import type { Entry } from './entry.js';

export type Block = BetaContentBlockParam;

/** The cell that made a call, or null for a direct call. */
export function callingCellOf({ caller }: Extract<Block, { type: 'tool_use' }>): string | null {
  return caller && 'tool_id' in caller ? caller.tool_id : null;
}

/** The id and code of the cell that a block begins, hosted or local. A shell command has no code. */
export function cellStartedBy(block: Block): { id: string; code?: string } | undefined {
  const isCell =
    (block.type === 'server_tool_use' && block.name.endsWith(CODE_EXECUTION)) ||
    (block.type === 'tool_use' && block.name === RUN_PYTHON);
  if (!isCell) return undefined;
  const { code } = Object(block.input);
  return { id: block.id, code: typeof code === 'string' ? code : undefined };
}

/** The code of every cell in the entries, by the cell's id. */
export function codeByCell(entries: Entry[]): Map<string, string | undefined> {
  const cells = entries.flatMap(({ body }) => {
    if (body.kind === 'script') return { id: body.cell, code: body.code };
    return body.kind === 'response'
      ? (body.message.content as Block[]).flatMap((block) => cellStartedBy(block) ?? [])
      : [];
  });
  return new Map(cells.map(({ id, code }) => [id, code]));
}

export const MISSING_CODE = `raise TypeError('${RUN_PYTHON} takes one argument, code, as text')`;
