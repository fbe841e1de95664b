import type { BetaMessage, BetaToolUseBlock } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { ProbeRequest } from './probe-client.js';

const CODE_EXECUTION = 'code_execution_20260120';

/** Returns a request that asks Claude to run `code`, with one tool that the code can call. */
export function buildRequest(code: string, tool = 'probe'): ProbeRequest {
  const content = `This tests the API. Run this code once, exactly as it is. Then say "Done", whatever happens.\n\n\`\`\`python\n${code}\n\`\`\``;
  const input_schema = { type: 'object', properties: { n: { type: 'integer' } } } as const;
  return {
    messages: [{ role: 'user', content }],
    tools: [
      { type: CODE_EXECUTION, name: 'code_execution' },
      { name: tool, description: 'Returns a short text.', input_schema, allowed_callers: [CODE_EXECUTION] },
    ],
  };
}

/** Returns the request that answers every call of a pause. */
export function buildReply(request: ProbeRequest, pause: BetaMessage, isError?: true): ProbeRequest {
  const results = requireCalls(pause).map(
    ({ id }) => ({ type: 'tool_result', tool_use_id: id, content: 'text', is_error: isError }) as const,
  );
  return {
    ...request,
    container: pause.container?.id,
    messages: [...request.messages, { role: 'assistant', content: pause.content }, { role: 'user', content: results }],
  };
}

/** Returns the tool calls that were made from code. */
export function getCalls({ content }: BetaMessage): BetaToolUseBlock[] {
  return content.flatMap((block) => (block.type === 'tool_use' && 'tool_id' in Object(block.caller) ? block : []));
}

export function requireCalls(response: BetaMessage): BetaToolUseBlock[] {
  const calls = getCalls(response);
  if (calls.length === 0) throw unexpectedResponse(response);
  return calls;
}

/** Returns the output or the error code of the response's first finished cell. */
export function getCellOutcome({ content }: BetaMessage): string | undefined {
  const result = content.find((block) => block.type === 'code_execution_tool_result')?.content;
  const { stdout, error_code } = Object(result);
  return error_code ?? stdout?.trim();
}

export const unexpectedResponse = ({ stop_reason }: BetaMessage) =>
  new Error(`Claude's response (${stop_reason}) was unexpected. Claude may not have run the code as given. Try again.`);
