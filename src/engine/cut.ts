import { type Block, cellStartedBy } from '../journal/blocks.js';
import type { Cut, Entry } from '../journal/entry.js';
import { turnsOf } from '../journal/turns.js';

export interface Loss {
  /** Undefined where the whole transcript can stay. */
  cut?: Cut;
  cells: { id: string; code?: string }[];
}

/**
 * Where to cut a transcript so that a new user message may follow it: at the first tool use that has no result, or
 * that `redo` picks. What comes before stays untouched, since thinking blocks are signed over it.
 */
export function findLoss(entries: Entry[], redo: (id: string) => boolean = () => false): Loss {
  const finishedLocally = new Set(entries.flatMap(({ body }) => (body.kind === 'cell' ? body.cell : [])));
  const places = turnsOf(entries).flatMap(({ entry, content, halted }) =>
    content.map((value, block) => ({ entry, block, value, halted })),
  );
  const resultAt = new Map(
    places.flatMap(({ value }, index) => ('tool_use_id' in value ? [[value.tool_use_id, index]] : [])),
  );

  // Going backwards, because a cut can take away the result of a tool use that comes before it.
  let end = places.length;
  for (const [index, { value, halted }] of [...places.entries()].reverse()) {
    const endsOnThinking = index === end - 1 && isThinking(value);
    const unanswered =
      value.type === 'tool_use'
        ? halted || redo(value.id) || (cellStartedBy(value) && !finishedLocally.has(value.id))
        : (value.type === 'server_tool_use' || value.type === 'mcp_tool_use') &&
          (redo(value.id) || (resultAt.get(value.id) ?? end) >= end);
    if (unanswered || endsOnThinking) end = index;
  }

  const first = places[end];
  return {
    cut: first && { entry: first.entry, block: first.block },
    cells: places.slice(end).flatMap(({ value }) => cellStartedBy(value) ?? []),
  };
}

/** The API refuses an assistant message that ends with one. */
export function isThinking({ type }: Block): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}
