import type { Block } from './blocks.js';
import type { Cut, Entry } from './entry.js';

export interface Turn {
  entry: number;
  role: 'user' | 'assistant';
  content: Block[];
  halted?: true;
}

/** Returns the turns that remain after every cut is applied. They do not include tool results. */
export function buildTurns(entries: Entry[]): Turn[] {
  let turns: Turn[] = [];
  for (const { n, body } of entries) {
    if (body.kind === 'response') {
      turns.push({ entry: n, role: 'assistant', content: body.message.content as Block[], halted: body.halted });
    } else if (body.kind === 'message') {
      if (body.cut) turns = applyCut(turns, body.cut);
      turns.push({ entry: n, role: 'user', content: body.content });
    }
  }
  return turns;
}

function applyCut(turns: Turn[], cut: Cut): Turn[] {
  return turns
    .filter(({ entry }) => entry <= cut.entry)
    .map((turn) => (turn.entry === cut.entry ? { ...turn, content: turn.content.slice(0, cut.block) } : turn));
}
