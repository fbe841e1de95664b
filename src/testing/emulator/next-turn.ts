import { toMessages } from './block-list.js';
import type { ModelConfig } from './model-config.js';
import type { Cell, Conversation, ResolvedTurn, Script, Scripted, Turn } from './script.js';
import type { Settings } from './settings.js';
import type { Transcript } from './transcript.js';

const isLost = (cell: Cell) => cell.error === 'unavailable' || cell.stderr.includes('TimeoutError: Calling tool');

/** The index depends only on the transcript, so runs can share an emulator, and a cut transcript rewinds the script. */
function findTurnIndex(turns: Turn[], steps: Transcript['steps'], retryLostCells: boolean): number {
  let index = 0;
  for (const step of steps) {
    const hasCell = () => turns[index]?.code !== undefined;
    if (step === 'message') {
      // If the turn has a cell, the client has cut that cell and kept the text before it, so the turn runs again.
      if (!hasCell()) index++;
    } else {
      // A client may merge a `pause_turn` response and the next response into one message.
      while (!hasCell() && turns[index]?.stopReason === 'pause_turn') index++;
      if (!(retryLostCells && isLost(step))) index++;
    }
  }
  return index;
}

/**
 * A conversation has a function under this key that picks the current turn from a list. A script that wraps another, as
 * `misbehave` does, needs it to run the inner script.
 */
const FIND_TURN = Symbol('findTurn');

type ConversationWithTurnFinder = Conversation & { [FIND_TURN]?: (turns: Turn[]) => Turn | undefined };

export function getNextTurn(
  { model, retryLostCells }: Settings,
  { system, tools }: ModelConfig,
  { prompt = '', lastUserText, steps, lastBlock }: Transcript,
): Promise<ResolvedTurn> {
  const cells = steps.filter((step) => step !== 'message');
  const stdout = cells.at(-1)?.stdout ?? '';
  return runScript(model, {
    prompt,
    lastUserText,
    system,
    tools,
    cells,
    stdout,
    get messages() {
      return toMessages(lastBlock);
    },
    [FIND_TURN]: (turns) => turns[findTurnIndex(turns, steps, retryLostCells)],
  });
}

/** Returns the turn that a script takes at this point of a conversation. */
export async function runScript(script: Script, conversation: ConversationWithTurnFinder): Promise<ResolvedTurn> {
  const scripted = typeof script === 'function' ? await script(conversation) : script;
  const turn = Array.isArray(scripted) ? conversation[FIND_TURN]?.(scripted) : scripted;
  if (!turn) return { text: conversation.stdout.trim() ? conversation.stdout : 'Done.' };
  const resolve = <Value>(field: Scripted<Value>) => (field instanceof Function ? field(conversation) : field);
  return { ...turn, text: resolve(turn.text), calls: resolve(turn.calls), code: resolve(turn.code) };
}
