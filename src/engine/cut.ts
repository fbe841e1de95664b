import { type Block, parseCellStart } from '../journal/blocks.js';
import type { Cut, Entry } from '../journal/entry.js';
import { buildTurns } from '../journal/turns.js';

export interface LostWork {
  /** Undefined if the whole transcript can stay. */
  cut?: Cut;
  cells: { id: string; code?: string }[];
}

/**
 * Finds where to cut a transcript so that a new user message can follow it: at the first tool use that has no result,
 * or that `mustRedo` selects. Nothing before the cut changes, because thinking blocks are signed over it.
 */
export function findCut(entries: Entry[], mustRedo: (id: string) => boolean = () => false): LostWork {
  const finishedLocally = new Set(entries.flatMap(({ body }) => (body.kind === 'cell' ? body.cell : [])));
  const blocks = buildTurns(entries).flatMap(({ entry, content, halted }) =>
    content.map((value, block) => ({ entry, block, value, halted })),
  );
  const resultAt = new Map(
    blocks.flatMap(({ value }, index) => ('tool_use_id' in value ? [[value.tool_use_id, index]] : [])),
  );

  // The search goes backwards, because a cut can remove the result of an earlier tool use.
  let end = blocks.length;
  for (const [index, { value, halted }] of [...blocks.entries()].reverse()) {
    const endsOnThinking = index === end - 1 && isThinking(value);
    const unanswered =
      value.type === 'tool_use'
        ? halted || mustRedo(value.id) || (parseCellStart(value) && !finishedLocally.has(value.id))
        : (value.type === 'server_tool_use' || value.type === 'mcp_tool_use') &&
          (mustRedo(value.id) || (resultAt.get(value.id) ?? end) >= end);
    if (unanswered || endsOnThinking) end = index;
  }

  const first = blocks[end];
  return {
    cut: first && { entry: first.entry, block: first.block },
    cells: blocks.slice(end).flatMap(({ value }) => parseCellStart(value) ?? []),
  };
}

/** The API refuses an assistant message that ends with a thinking block. */
export function isThinking({ type }: Block): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}
