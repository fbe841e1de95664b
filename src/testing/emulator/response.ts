import type { Block } from './request.js';

export interface Usage {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_read_input_tokens: number;
  output_tokens: number;
}

/** `usage` is undefined if only Python ran, and the model did not. */
export interface RoundResult {
  content: Block[];
  stopReason: string;
  usage: Usage | undefined;
}

export interface ApiResponse extends RoundResult {
  id: string;
  model: string;
  container: { id: string; expires_at: string } | undefined;
}

const NO_TOKENS = { input_tokens: 0, output_tokens: 0 };

const withBillingDetails = (usage: Usage) => ({
  ...usage,
  cache_creation: { ephemeral_5m_input_tokens: usage.cache_creation_input_tokens, ephemeral_1h_input_tokens: 0 },
  service_tier: 'standard',
});

export function toMessage({ id, model, content, container, stopReason, usage }: ApiResponse) {
  return {
    model,
    id,
    type: 'message',
    role: 'assistant',
    content,
    container,
    stop_reason: stopReason,
    stop_sequence: null,
    usage: {
      ...(usage ? { ...withBillingDetails(usage), inference_geo: 'not_available' } : NO_TOKENS),
      server_tool_use: { web_search_requests: 0, web_fetch_requests: 0 },
    },
  };
}

export function* toEvents(response: ApiResponse): Generator<{ type: string; [field: string]: unknown }> {
  const { content, container, stopReason, usage } = response;
  const message = toMessage(response);
  const server_tool_use = { web_search_requests: 0 };
  if (!usage && content.every(isCallFromCode)) {
    // If a response has only calls from code, the API sends all of it in `message_start`.
    yield { type: 'message_start', message: { ...message, usage: { ...NO_TOKENS, server_tool_use } } };
  } else {
    const initialUsage = usage ? withBillingDetails({ ...usage, output_tokens: 1 }) : NO_TOKENS;
    const emptyMessage = { ...message, content: [], container: undefined, stop_reason: null, usage: initialUsage };
    yield { type: 'message_start', message: emptyMessage };
    for (const [index, block] of content.entries()) {
      const [start, deltas] = splitIntoDeltas(block);
      yield { type: 'content_block_start', index, content_block: start };
      if (index === 0) yield { type: 'ping' };
      for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index };
    }
    const finalFields = { stop_reason: stopReason, stop_sequence: null, container };
    yield { type: 'message_delta', delta: finalFields, usage: { ...(usage ?? NO_TOKENS), server_tool_use } };
  }
  yield { type: 'message_stop' };
}

const isCallFromCode = (block: Block) => block.type === 'tool_use' && 'tool_id' in Object(block.caller);

/** Returns a block's start and its deltas. The API streams what the model writes, but not container output. */
function splitIntoDeltas(block: Block): [Block, object[]] {
  if (block.type === 'text') {
    return [{ ...block, text: '' }, splitInHalf(block.text).map((text) => ({ type: 'text_delta', text }))];
  }
  if (block.type === 'thinking') {
    const deltas = splitInHalf(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking }));
    const signatureDelta = { type: 'signature_delta', signature: block.signature };
    return [{ ...block, thinking: '', signature: '' }, [...deltas, signatureDelta]];
  }
  if (block.type === 'server_tool_use' || (block.type === 'tool_use' && !isCallFromCode(block))) {
    const pieces = ['', ...splitInHalf(JSON.stringify(block.input))];
    return [{ ...block, input: {} }, pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json }))];
  }
  return [block, []];
}

function splitInHalf(text: unknown): string[] {
  const characters = [...String(text)];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')].filter(Boolean);
}
