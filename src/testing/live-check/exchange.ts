// The pieces of a probe's conversation.

import type { APIError } from '@anthropic-ai/sdk';
import type { BetaMessage, BetaToolUseBlock } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { classifyApiError } from '../../model/api-errors.js';
import type { Ask } from './prober.js';

const VERSION = 'code_execution_20260120';

/** Asks Claude to run `code`, with one tool that it can call. */
export function opening(code: string, tool = 'probe'): Ask {
  const content = `This tests the API. Run this code once, exactly as it is. Then say "Done", whatever happens.\n\n\`\`\`python\n${code}\n\`\`\``;
  const input_schema = { type: 'object', properties: { n: { type: 'integer' } } } as const;
  return {
    messages: [{ role: 'user', content }],
    tools: [
      { type: VERSION, name: 'code_execution' },
      { name: tool, description: 'Returns a short text.', input_schema, allowed_callers: [VERSION] },
    ],
  };
}

/** The request that answers each call of a pause. */
export function reply(ask: Ask, pause: BetaMessage, isError?: true): Ask {
  const calls = callsIn(pause);
  if (calls.length === 0) throw strayed(pause);
  const results = calls.map(
    ({ id }) => ({ type: 'tool_result', tool_use_id: id, content: 'text', is_error: isError }) as const,
  );
  return {
    ...ask,
    container: pause.container?.id,
    messages: [...ask.messages, { role: 'assistant', content: pause.content }, { role: 'user', content: results }],
  };
}

export function callsIn({ content }: BetaMessage): BetaToolUseBlock[] {
  return content.flatMap((block) => (block.type === 'tool_use' && 'tool_id' in Object(block.caller) ? block : []));
}

/** What the response's first finished cell printed, or the code of its error. */
export function outcomeIn({ content }: BetaMessage): string | undefined {
  const result = content.find((block) => block.type === 'code_execution_tool_result')?.content;
  const { stdout, error_code } = Object(result);
  return error_code ?? stdout?.trim();
}

export function strayed({ stop_reason }: BetaMessage): Error {
  return new Error(
    `Claude's response (${stop_reason}) fits no known reading. It may not have run the code as given. Try again.`,
  );
}

/** Gives a 400 that is about the request, and throws anything else: a spend limit can be a 400 too. */
export function refusal(error: unknown): Pick<APIError, 'errorCode'> {
  const asIfThreaded = {
    threading: 'create',
    hasContainer: false,
    paused: false,
    connected: false,
    attempt: 1,
  } as const;
  if (classifyApiError(error, asIfThreaded).kind !== 'resend') throw error;
  return { errorCode: Object(error).errorCode };
}
