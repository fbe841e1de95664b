import { messagesOf } from './history.js';
import type { Setup } from './setup.js';
import type { Transcript } from './transcript.js';
import type { Block, Message, Tool } from './wire.js';

export interface Cell {
  code: string;
  stdout: string;
  stderr: string;
  /** The API's error code, if the cell gave no output. */
  error?: string;
}

/** What the model can see. */
export interface Conversation {
  /** The text of the first user message. */
  prompt: string;
  /** The text of the last user message that had any. */
  lastUserText: string;
  system: string;
  tools: Tool[];
  /** The finished cells. */
  cells: Cell[];
  /** What the last finished cell printed. */
  stdout: string;
  readonly messages: { role: Message['role']; content: Block[] }[];
}

type Scripted<Value> = Value | ((conversation: Conversation) => Value);

/** One go of the model. Its parts appear in this order. */
export interface Turn {
  thinking?: string;
  /** Sent as they are. */
  blocks?: Block[];
  text?: Scripted<string>;
  /** Direct tool calls. */
  calls?: Scripted<{ name: string; input: Record<string, unknown> }[]>;
  /** A Python cell. Unless there are direct calls to wait for, the next turn follows its result in the same response. */
  code?: Scripted<string>;
  /** Files that the hosted cell is said to have written, by name. */
  files?: Record<string, string | Uint8Array>;
  /** The hosted cell does not run, and has this error as its result. */
  cellError?: 'invalid_tool_input' | 'unavailable' | 'too_many_requests' | 'execution_time_exceeded';
  /** Ends the response after this turn, with this reason. */
  stopReason?: string;
}

/** Turns in order, or a function that gives the next turn, or the list of turns, for a conversation. */
export type Script = Turn[] | ((conversation: Conversation) => Turn | Turn[] | Promise<Turn | Turn[]>);

export type ResolvedTurn = { [Part in keyof Turn]: Exclude<Turn[Part], (conversation: Conversation) => unknown> };

const isLost = (cell: Cell) => cell.error === 'unavailable' || cell.stderr.includes('TimeoutError: Calling tool');

/** The transcript alone says where a script stands, so runs can share an emulator, and a cut rewinds it. */
function positionIn(turns: Turn[], steps: Transcript['steps'], retryLostCells: boolean): number {
  let position = 0;
  for (const step of steps) {
    const runsCode = () => turns[position]?.code !== undefined;
    if (step === 'spoke') {
      // Where a cell was due, these are the words that stood before a cell that has been cut out.
      if (!runsCode()) position++;
    } else {
      // A client may join a paused turn and what followed it into one message.
      while (!runsCode() && turns[position]?.stopReason === 'pause_turn') position++;
      if (!(retryLostCells && isLost(step))) position++;
    }
  }
  return position;
}

export async function nextTurn(
  { model, retryLostCells }: { model: Script; retryLostCells: boolean },
  { system, tools }: Setup,
  { prompt = '', lastUserText, steps, history }: Transcript,
): Promise<ResolvedTurn> {
  const cells = steps.filter((step) => step !== 'spoke');
  const stdout = cells.at(-1)?.stdout ?? '';
  const conversation: Conversation = {
    prompt,
    lastUserText,
    system,
    tools,
    cells,
    stdout,
    get messages() {
      return messagesOf(history);
    },
  };
  const scripted = typeof model === 'function' ? await model(conversation) : model;
  const turn = Array.isArray(scripted) ? scripted[positionIn(scripted, steps, retryLostCells)] : scripted;
  if (!turn) return { text: stdout.trim() ? stdout : 'Done.' };
  const resolve = <Value>(part: Scripted<Value>) => (part instanceof Function ? part(conversation) : part);
  return { ...turn, text: resolve(turn.text), calls: resolve(turn.calls), code: resolve(turn.code) };
}
