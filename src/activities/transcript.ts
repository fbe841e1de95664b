import type { BetaMessageParam, BetaToolResultBlockParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { type Block, cellOf } from '../journal/blocks.js';
import { type Answer, readAnswers } from '../journal/calls.js';
import type { Cut, Entry, EntryBody } from '../journal/entry.js';
import type { Sql } from '../journal/journal.js';

export interface Turn {
  entry: number;
  role: 'user' | 'assistant';
  content: Block[];
  halted?: true;
}

/** What is left of the entries' messages once every cut is made. Tool results are added by `messagesOf`. */
export function turnsOf(entries: Entry[]): Turn[] {
  let turns: Turn[] = [];
  for (const { n, body } of entries) {
    if (body.kind === 'response') {
      turns.push({ entry: n, role: 'assistant', content: body.message.content as Block[], halted: body.halted });
    } else if (body.kind === 'message') {
      if (body.cut) turns = before(turns, body.cut);
      turns.push({ entry: n, role: 'user', content: body.content });
    }
  }
  return turns;
}

function before(turns: Turn[], cut: Cut): Turn[] {
  return turns
    .filter(({ entry }) => entry <= cut.entry)
    .map((turn) => (turn.entry === cut.entry ? { ...turn, content: turn.content.slice(0, cut.block) } : turn));
}

/** The entries as the API takes them: each response, then the results of its calls with any words of ours. */
export function messagesOf(entries: Entry[], answers: Answer[]): BetaMessageParam[] {
  const results = new Map<string, BetaToolResultBlockParam>();
  for (const { useId, state, result } of answers) results.set(useId, toolResult(useId, result, state !== 'succeeded'));
  for (const { body } of entries) {
    if (body.kind === 'cell') results.set(body.cell, toolResult(body.cell, outputOf(body), body.returnCode !== 0));
  }

  const first = entries[0]?.body;
  const messages: BetaMessageParam[] = first?.kind === 'message' ? [...(first.earlier ?? [])] : [];
  const add = (role: Turn['role'], content: Block[]) => {
    if (content.length === 0) return;
    const last = messages.at(-1);
    if (role === 'user' && last?.role === 'user' && Array.isArray(last.content)) {
      messages[messages.length - 1] = { role, content: [...last.content, ...content] };
    } else messages.push({ role, content });
  };
  for (const { role, content } of turnsOf(entries)) {
    add(role, content);
    add(
      'user',
      content.flatMap((block) => {
        const result = block.type === 'tool_use' && results.get(block.id);
        if (!result) return [];
        // Whether `is_error` raises in a script is not documented, so a script gets the text alone.
        return cellOf(block) ? { ...result, is_error: undefined } : result;
      }),
    );
  }
  return messages;
}

export async function readMessages(sql: Sql, runId: string, entries: Entry[]): Promise<BetaMessageParam[]> {
  const responses = turnsOf(entries).flatMap(({ role, entry }) => (role === 'assistant' ? entry : []));
  return messagesOf(entries, responses.length > 0 ? await readAnswers(sql, runId, responses) : []);
}

function toolResult(id: string, content: Answer['result'], failed: boolean): BetaToolResultBlockParam {
  return { type: 'tool_result', tool_use_id: id, content, ...(failed && { is_error: true }) };
}

function outputOf({ stdout, stderr }: Extract<EntryBody, { kind: 'cell' }>): string {
  return (stderr ? `${stdout}\n[stderr]\n${stderr}` : stdout) || '[no output]';
}
