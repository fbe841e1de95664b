import type { Usage } from './usage.js';
import type { Block } from './wire.js';

/** What a round came to. It has no usage if only Python ran. */
export interface Reply {
  content: Block[];
  stopReason: string;
  usage: Usage | undefined;
}

export interface Response extends Reply {
  id: string;
  model: string;
  container: { id: string; expires_at: string } | undefined;
}

interface StreamEvent {
  type: string;
  [field: string]: unknown;
}

const NO_TOKENS = { input_tokens: 0, output_tokens: 0 };

const tokenCounts = ({ input, output, cacheRead, cacheWrite }: Usage) => ({
  input_tokens: input,
  cache_creation_input_tokens: cacheWrite,
  cache_read_input_tokens: cacheRead,
  output_tokens: output,
});

const billing = (usage: Usage) => ({
  ...tokenCounts(usage),
  cache_creation: { ephemeral_5m_input_tokens: usage.cacheWrite, ephemeral_1h_input_tokens: 0 },
  service_tier: 'standard',
});

export function toMessage({ id, model, content, container, stopReason, usage }: Response) {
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
      ...(usage ? { ...billing(usage), inference_geo: 'not_available' } : NO_TOKENS),
      server_tool_use: { web_search_requests: 0, web_fetch_requests: 0 },
    },
  };
}

export function* toEvents(response: Response): Generator<StreamEvent> {
  const { content, container, stopReason, usage } = response;
  const message = toMessage(response);
  const server_tool_use = { web_search_requests: 0 };
  if (!usage && content.every(isProgrammatic)) {
    yield { type: 'message_start', message: { ...message, usage: { ...NO_TOKENS, server_tool_use } } };
  } else {
    const opening = usage ? billing({ ...usage, output: 1 }) : NO_TOKENS;
    yield {
      type: 'message_start',
      message: { ...message, content: [], container: undefined, stop_reason: null, usage: opening },
    };
    for (const [index, block] of content.entries()) {
      const [start, deltas] = split(block);
      yield { type: 'content_block_start', index, content_block: start };
      if (index === 0) yield { type: 'ping' };
      for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index };
    }
    yield {
      type: 'message_delta',
      delta: { stop_reason: stopReason, stop_sequence: null, container },
      usage: { ...(usage ? tokenCounts(usage) : NO_TOKENS), server_tool_use },
    };
  }
  yield { type: 'message_stop' };
}

const isProgrammatic = (block: Block) => block.type === 'tool_use' && 'tool_id' in Object(block.caller);

/** What the model writes comes in deltas; what the container produces comes whole. */
function split(block: Block): [Block, object[]] {
  if (block.type === 'text') {
    return [{ ...block, text: '' }, halves(block.text).map((text) => ({ type: 'text_delta', text }))];
  }
  if (block.type === 'thinking') {
    const deltas = halves(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking }));
    const signed = [...deltas, { type: 'signature_delta', signature: block.signature }];
    return [{ ...block, thinking: '', signature: '' }, signed];
  }
  if (block.type === 'server_tool_use' || (block.type === 'tool_use' && !isProgrammatic(block))) {
    const pieces = ['', ...halves(JSON.stringify(block.input))];
    return [{ ...block, input: {} }, pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json }))];
  }
  return [block, []];
}

function halves(text: unknown): string[] {
  const characters = [...String(text)];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')].filter(Boolean);
}
