import type { BetaMessage } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { digest } from '../base/json.js';
import { type Asked, askedCall } from '../engine/append.js';
import { type Block, callingCellOf, cellStartedBy } from '../journal/blocks.js';
import type { OpenCell, Position } from '../journal/entry.js';
import { TOO_LONG } from './api-errors.js';

export type Reading =
  { kind: 'lost'; reason: string } | { kind: 'read'; calls: Asked[]; halted: boolean; changes: Partial<Position> };

interface Circumstances {
  /** The number that the response's entry will have. */
  entry: number;
  local: boolean;
  /** Whether the request may have reached the API before. */
  resent: boolean;
}

/** What a response means for the run. */
export function readResponse(
  message: BetaMessage,
  position: Position,
  { entry, local, resent }: Circumstances,
): Reading {
  const blocks = message.content as Block[];
  const lost = local ? undefined : blocks.map(lossIn).find(Boolean);
  if (lost) return { kind: 'lost', reason: lost };

  const isOurCell = (block: Block) => cellStartedBy(block) !== undefined && local === (block.type === 'tool_use');
  const calls = blocks.flatMap((block, index) =>
    block.type === 'tool_use' && !isOurCell(block)
      ? askedCall({ block: index, useId: block.id, cell: callingCellOf(block), tool: block.name, input: block.input })
      : [],
  );
  const finished = new Set(blocks.map((block) => 'tool_use_id' in block && block.tool_use_id));
  const isOpen = ({ id }: OpenCell) => !finished.has(id);
  const carried = position.cells.filter(isOpen);
  const begun = blocks.flatMap((block) => (isOurCell(block) && 'id' in block ? { id: block.id, entry } : []));

  if (
    resent &&
    carried.some((cell) => cell.firstPause && (begun.length > 0 || cell.firstPause === pauseOf(cell, calls)))
  ) {
    return { kind: 'lost', reason: 'a reply was sent twice, and the cell may have begun anew' };
  }

  const cells = [...carried, ...begun.filter(isOpen)].map((cell: OpenCell) => ({
    ...cell,
    firstPause: cell.firstPause ?? pauseOf(cell, calls),
  }));
  const over = endingOf(message, calls.length > 0 || (local && cells.length > 0), cells.length > 0);
  const sampled =
    message.usage.output_tokens > 0 || blocks.some((block) => block.type !== 'tool_use' || !callingCellOf(block));
  const goesOn = message.stop_reason === 'tool_use' && !over;
  return {
    kind: 'read',
    calls: goesOn ? calls : [],
    halted: !goesOn,
    changes: {
      over,
      cells,
      text: lastWords(blocks) ?? position.text,
      // The API omits `container` on some responses, the last among them.
      container: message.container?.id ?? position.container,
      rounds: position.rounds + 1,
      turns: position.turns + Number(sampled),
    },
  };
}

/** The last passage of text, without what was said before a cell. Citations split a passage into several blocks. */
function lastWords(blocks: Block[]): string | undefined {
  const said = blocks.slice(0, blocks.findLastIndex(({ type }) => type === 'text') + 1);
  const passage = said.slice(said.findLastIndex(({ type }) => type !== 'text') + 1);
  return passage.map((block) => (block.type === 'text' ? block.text : '')).join('') || undefined;
}

/** A digest of a cell's calls in one pause, in whatever order they came. */
function pauseOf(cell: OpenCell, calls: Asked[]): string | undefined {
  const digests = calls.flatMap((call) => (call.cell === cell.id ? call.digest : []));
  return digests.length > 0 ? digest(digests.sort()) : undefined;
}

function lossIn(block: Block): string | undefined {
  if (!block.type.endsWith('code_execution_tool_result') || !('content' in block)) return undefined;
  const { error_code, stderr } = Object(block.content);
  if (error_code === 'unavailable') return 'the container was unavailable';
  return /TimeoutError: Calling tool .* timed out/.test(stderr) ? 'a call timed out in the container' : undefined;
}

function endingOf(
  { stop_reason: reason, stop_details: details }: BetaMessage,
  asks: boolean,
  inCell: boolean,
): Position['over'] {
  switch (reason) {
    case 'tool_use':
      return asks ? null : { error: 'Claude stopped for a tool call, but made none.' };
    case 'pause_turn':
    case 'compaction':
      return asks ? { error: `Claude's response had calls, but stopped with ${reason}.` } : null;
    case 'end_turn':
    case 'stop_sequence':
      if (asks) return { error: `Claude's response had calls, but stopped with ${reason}.` };
      return { error: inCell ? `Claude stopped with ${reason}, and left a cell unfinished.` : null };
    case 'max_tokens':
      return { error: "Claude's response was cut off at max_tokens. Raise params.max_tokens, and retry." };
    case 'refusal':
      return { error: `Claude declined the job (stop reason: refusal). ${Object(details).explanation ?? ''}`.trim() };
    case 'model_context_window_exceeded':
      return { error: `The transcript has outgrown the model's context (${reason}). ${TOO_LONG}` };
    default:
      return { error: `Claude stopped with the reason ${reason}, so the response's calls were not run.` };
  }
}
