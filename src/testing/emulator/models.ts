import type { ModelInfo } from '@anthropic-ai/sdk/resources/models';
import { ApiError } from './api-error.js';

const MODEL_LINES = ['haiku', 'sonnet', 'opus', 'fable', 'mythos'] as const;

export const canCallToolsFromCode = (model: string) => !model.startsWith('claude-haiku-4-5');

export const acceptsSamplingParameters = (model: string) => /^claude-(3-|\w+-4(-[0-6])?(-\d{8})?$)/.test(model);

/** Returns the Models API entry for any id of the form `claude-LINE-VERSION`. */
export function describeModel(id: string, contextWindow: number): ModelInfo {
  const line = MODEL_LINES.find((name) => new RegExp(`^claude-${name}-\\d`).test(id));
  if (!line) throw new ApiError(404, `model: ${id}`);
  const yes = { supported: true };
  return {
    type: 'model',
    id,
    line,
    display_name: id,
    created_at: new Date(0).toISOString(),
    lifecycle: 'active',
    deprecated_at: null,
    retires_at: null,
    max_input_tokens: contextWindow,
    max_tokens: 64_000,
    capabilities: {
      code_execution: { supported: canCallToolsFromCode(id) },
      async_tools: yes,
      batch: yes,
      citations: yes,
      image_input: yes,
      pdf_input: yes,
      structured_outputs: yes,
      context_management: {
        ...yes,
        clear_thinking_20251015: yes,
        clear_tool_uses_20250919: yes,
        compact_20260112: yes,
      },
      effort: { ...yes, low: yes, medium: yes, high: yes, xhigh: yes, max: yes },
      server_tools: { ...yes, code_execution: yes, web_search: yes },
      thinking: { ...yes, types: { adaptive: yes, between_tools: yes, disabled: yes, enabled: yes } },
    },
  };
}
