import Anthropic from '@anthropic-ai/sdk';
import { CODE_EXECUTION_TOOL, LOOK_UP_TOOL, lookUp, MODEL } from '../workload.js';

const anthropic = new Anthropic({ maxRetries: 0 });

export function runRound(conversation) {
  const tools = [CODE_EXECUTION_TOOL, LOOK_UP_TOOL];
  return anthropic.messages.create({ model: MODEL, max_tokens: 4096, tools, ...conversation });
}

export async function callTool(input) {
  return JSON.stringify(await lookUp(input));
}
