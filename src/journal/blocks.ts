// Finds cells among the content blocks of a run's entries.

import type { BetaContentBlockParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { CODE_EXECUTION, RUN_PYTHON } from '../definitions/tool-names.js';
import type { Entry } from './entry.js';

export type Block = BetaContentBlockParam;

/** Returns the id of the cell that made a call, or null for a direct call. */
export function getCallingCell({ caller }: Extract<Block, { type: 'tool_use' }>): string | null {
  return caller && 'tool_id' in caller ? caller.tool_id : null;
}

/** Returns the id and code of the hosted or local cell that a block starts, if any. A shell command has no code. */
export function parseCellStart(block: Block): { id: string; code?: string } | undefined {
  const isCell =
    (block.type === 'server_tool_use' && block.name.endsWith(CODE_EXECUTION)) ||
    (block.type === 'tool_use' && block.name === RUN_PYTHON);
  if (!isCell) return undefined;
  const { code } = Object(block.input);
  return { id: block.id, code: typeof code === 'string' ? code : undefined };
}

/** Returns the code of every cell in the entries, keyed by cell id. */
export function collectCodeByCell(entries: Entry[]): Map<string, string | undefined> {
  const cells = entries.flatMap(({ body }) => {
    if (body.kind === 'script') return { id: body.cell, code: body.code };
    return body.kind === 'response'
      ? (body.message.content as Block[]).flatMap((block) => parseCellStart(block) ?? [])
      : [];
  });
  return new Map(cells.map(({ id, code }) => [id, code]));
}

/** The Python that runs in place of a local cell whose call has no `code` argument. */
export const MISSING_CODE_SCRIPT = `raise TypeError('${RUN_PYTHON} takes one argument, code, as text')`;
