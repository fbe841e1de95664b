import type { BetaMessage } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { digest } from '../base/json.js';
import { callDigest } from '../definitions/ids.js';
import { type Block, getCallingCell, parseCellStart } from '../journal/blocks.js';
import type { NewCall } from '../journal/entries.js';
import type { OpenCell, Position } from '../journal/entry.js';
import { SHORTEN_HINT } from './api-errors.js';

/** A call that has not been numbered or journalled yet. */
export type RequestedCall = Omit<NewCall, 'seq' | 'repeats'>;

export function withDigest(call: Omit<RequestedCall, 'digest'>): RequestedCall {
  return { ...call, digest: callDigest(call) };
}

/** `lost` means that the container is gone. `halted` means that any calls in the response must not be run. */
export type ParsedResponse =
  | { kind: 'lost'; reason: string }
  | { kind: 'read'; calls: RequestedCall[]; halted: boolean; changes: Partial<Position> };

interface RequestInfo {
  /** The number of the journal entry that will store the response. */
  entry: number;
  local: boolean;
  /** Whether the request may have reached the API before. */
  resent: boolean;
}

/** Extracts a response's calls, and works out how it changes the run's position. */
export function parseResponse(
  message: BetaMessage,
  position: Position,
  { entry, local, resent }: RequestInfo,
): ParsedResponse {
  const blocks = message.content as Block[];
  const lost = local ? undefined : blocks.map(findContainerLoss).find(Boolean);
  if (lost) return { kind: 'lost', reason: lost };

  const startsCell = (block: Block) => parseCellStart(block) !== undefined && local === (block.type === 'tool_use');
  const calls = blocks.flatMap((block, index) =>
    block.type === 'tool_use' && !startsCell(block)
      ? withDigest({ block: index, useId: block.id, cell: getCallingCell(block), tool: block.name, input: block.input })
      : [],
  );
  const finished = new Set(blocks.map((block) => 'tool_use_id' in block && block.tool_use_id));
  const isOpen = ({ id }: OpenCell) => !finished.has(id);
  const earlierCells = position.cells.filter(isOpen);
  const newCells = blocks.flatMap((block) => (startsCell(block) && 'id' in block ? { id: block.id, entry } : []));

  // If results were sent twice, the API may restart the cell. The signs are a new cell, or its first pause again.
  const mayHaveRestarted = (cell: OpenCell) =>
    cell.firstPause && (newCells.length > 0 || cell.firstPause === pauseDigest(cell, calls));
  if (resent && earlierCells.some(mayHaveRestarted)) {
    return { kind: 'lost', reason: 'a reply was sent twice, and the cell may have restarted' };
  }

  const cells = [...earlierCells, ...newCells.filter(isOpen)].map((cell: OpenCell) => ({
    ...cell,
    firstPause: cell.firstPause ?? pauseDigest(cell, calls),
  }));
  const ending = findEnding(message, calls.length > 0 || (local && cells.length > 0), cells.length > 0);
  // A response that has only a paused cell's next calls did not run the model, so it is not a turn.
  const isTurn =
    message.usage.output_tokens > 0 || blocks.some((block) => block.type !== 'tool_use' || !getCallingCell(block));
  const continues = message.stop_reason === 'tool_use' && !ending;
  return {
    kind: 'read',
    calls: continues ? calls : [],
    halted: !continues,
    changes: {
      over: ending,
      cells,
      text: extractFinalText(blocks) ?? position.text,
      // The API omits `container` on some responses, including the last.
      container: message.container?.id ?? position.container,
      rounds: position.rounds + 1,
      turns: position.turns + Number(isTurn),
    },
  };
}

/** Joins the last group of consecutive text blocks. There can be several, because citations split text into blocks. */
function extractFinalText(blocks: Block[]): string | undefined {
  const upToLastText = blocks.slice(0, blocks.findLastIndex(({ type }) => type === 'text') + 1);
  const passage = upToLastText.slice(upToLastText.findLastIndex(({ type }) => type !== 'text') + 1);
  return passage.map((block) => (block.type === 'text' ? block.text : '')).join('') || undefined;
}

/** Returns a digest of a cell's calls in one pause. The order of the calls does not affect it. */
function pauseDigest(cell: OpenCell, calls: RequestedCall[]): string | undefined {
  const digests = calls.flatMap((call) => (call.cell === cell.id ? call.digest : []));
  return digests.length > 0 ? digest(digests.sort()) : undefined;
}

function findContainerLoss(block: Block): string | undefined {
  if (!block.type.endsWith('code_execution_tool_result') || !('content' in block)) return undefined;
  const { error_code, stderr } = Object(block.content);
  if (error_code === 'unavailable') return 'the container was unavailable';
  return /TimeoutError: Calling tool .* timed out/.test(stderr) ? 'a call timed out in the container' : undefined;
}

/** Returns null if the conversation continues. Otherwise `error` says why it ended, or is null for a normal end. */
function findEnding(
  { stop_reason: reason, stop_details: details }: BetaMessage,
  hasCalls: boolean,
  hasOpenCell: boolean,
): Position['over'] {
  switch (reason) {
    case 'tool_use':
      return hasCalls ? null : { error: 'Claude stopped for a tool call, but made none.' };
    case 'pause_turn':
    case 'compaction':
      return hasCalls ? { error: `Claude's response had calls, but stopped with ${reason}.` } : null;
    case 'end_turn':
    case 'stop_sequence':
      if (hasCalls) return { error: `Claude's response had calls, but stopped with ${reason}.` };
      return { error: hasOpenCell ? `Claude stopped with ${reason}, and left a cell unfinished.` : null };
    case 'max_tokens':
      return { error: "Claude's response was cut off at max_tokens. Raise params.max_tokens, and retry." };
    case 'refusal':
      return { error: `Claude declined the job (stop reason: refusal). ${Object(details).explanation ?? ''}`.trim() };
    case 'model_context_window_exceeded':
      return { error: `The conversation has outgrown the model's context window (${reason}). ${SHORTEN_HINT}` };
    default:
      return { error: `Claude stopped with the reason ${reason}, so the response's calls were not run.` };
  }
}
