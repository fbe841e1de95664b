import Anthropic from '@anthropic-ai/sdk';
import { CODE_EXECUTION, LOOK_UP, lookUp, MODEL } from '../work.js';

const anthropic = new Anthropic({ maxRetries: 0 });

export function round(conversation) {
  return anthropic.messages.create({
    model: MODEL,
    max_tokens: 4096,
    tools: [CODE_EXECUTION, LOOK_UP],
    ...conversation,
  });
}

export async function call(input) {
  return JSON.stringify(await lookUp(input));
}
