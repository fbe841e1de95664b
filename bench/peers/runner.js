// The SDK's own tool runner, which stores nothing. It is the ceiling.
import Anthropic from '@anthropic-ai/sdk';
import { CODE_EXECUTION, LOOK_UP, MODEL } from '../work.js';
import { serve } from './serve.js';
import { call } from './steps.js';

const anthropic = new Anthropic();
const tools = [CODE_EXECUTION, { ...LOOK_UP, run: call, parse: (input) => input }];

serve(async (work) => {
  const messages = [{ role: 'user', content: JSON.stringify(work) }];
  const { content } = await anthropic.beta.messages.toolRunner({ model: MODEL, max_tokens: 4096, tools, messages });
  return content.at(-1).text;
});
