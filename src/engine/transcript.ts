import type { BetaMessageParam, BetaToolResultBlockParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { type Block, getCallingCell } from '../journal/blocks.js';
import { type CallAnswer, readAnswers } from '../journal/calls.js';
import { readEntries } from '../journal/entries.js';
import type { Entry, EntryBody } from '../journal/entry.js';
import type { Sql } from '../journal/journal.js';
import type { Turn } from '../journal/turns.js';
import { buildTurns } from '../journal/turns.js';

/** Turns entries into API messages: each response, followed by the results of its calls and any message of ours. */
export function buildMessages(entries: Entry[], answers: CallAnswer[]): BetaMessageParam[] {
  const results = new Map<string, BetaToolResultBlockParam>();
  for (const { useId, state, result } of answers) results.set(useId, toolResult(useId, result, state !== 'succeeded'));
  for (const { body } of entries) {
    if (body.kind === 'cell')
      results.set(body.cell, toolResult(body.cell, formatCellOutput(body), body.returnCode !== 0));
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
  for (const { role, content } of buildTurns(entries)) {
    add(role, content);
    add(
      'user',
      content.flatMap((block) => {
        const result = block.type === 'tool_use' && results.get(block.id);
        if (!result) return [];
        // Whether `is_error` raises in a script is not documented, so a script gets the text alone.
        return getCallingCell(block) ? { ...result, is_error: undefined } : result;
      }),
    );
  }
  return messages;
}

export async function readMessages(sql: Sql, runId: string, from?: number, to?: number): Promise<BetaMessageParam[]> {
  const entries = await readEntries(sql, runId, from, to);
  const responses = buildTurns(entries).flatMap(({ role, entry }) => (role === 'assistant' ? entry : []));
  return buildMessages(entries, responses.length > 0 ? await readAnswers(sql, runId, responses) : []);
}

function toolResult(id: string, content: CallAnswer['result'], failed: boolean): BetaToolResultBlockParam {
  return { type: 'tool_result', tool_use_id: id, content, ...(failed && { is_error: true }) };
}

function formatCellOutput({ stdout, stderr }: Extract<EntryBody, { kind: 'cell' }>): string {
  return (stderr ? `${stdout}\n[stderr]\n${stderr}` : stdout) || '[no output]';
}
