import type { Block, Message, Tool } from './request.js';

export interface Cell {
  code: string;
  stdout: string;
  stderr: string;
  /** The API's error code, if the cell failed without output. */
  error?: string;
}

/** The conversation so far, as a script function receives it. */
export interface Conversation {
  /** The text of the first user message. */
  prompt: string;
  /** The text of the last user message that had text. */
  lastUserText: string;
  system: string;
  tools: Tool[];
  /** The finished cells. */
  cells: Cell[];
  /** What the last finished cell printed. */
  stdout: string;
  readonly messages: { role: Message['role']; content: Block[] }[];
}

export type Scripted<Value> = Value | ((conversation: Conversation) => Value);

/** One turn of the model. Its fields appear in the response in this order. */
export interface Turn {
  thinking?: string;
  /** Content blocks that are sent unchanged. */
  blocks?: Block[];
  text?: Scripted<string>;
  /** Direct tool calls. */
  calls?: Scripted<{ name: string; input: Record<string, unknown> }[]>;
  /** A Python cell. The next turn follows the cell's result in the same response, unless direct calls are pending. */
  code?: Scripted<string>;
  /** Files to list as the hosted cell's output, by name. */
  files?: Record<string, string | Uint8Array>;
  /** The hosted cell does not run, and has this error as its result. */
  cellError?: 'invalid_tool_input' | 'unavailable' | 'too_many_requests' | 'execution_time_exceeded';
  /** Ends the response after this turn, with this reason. */
  stopReason?: string;
}

/** A list of turns, or a function of the conversation that returns either the next turn or the whole list. */
export type Script = Turn[] | ((conversation: Conversation) => Turn | Turn[] | Promise<Turn | Turn[]>);

/** A turn whose function fields have been replaced by their results. */
export type ResolvedTurn = { [Field in keyof Turn]: Exclude<Turn[Field], (conversation: Conversation) => unknown> };
