// The Anthropic SDK's tool runner stores nothing, so its speed is the upper bound for any durable implementation.
import Anthropic from '@anthropic-ai/sdk';
import { CODE_EXECUTION_TOOL, LOOK_UP_TOOL, MODEL } from '../workload.js';
import { serveWorkloads } from './serve.js';
import { callTool } from './steps.js';

const anthropic = new Anthropic();
const tools = [CODE_EXECUTION_TOOL, { ...LOOK_UP_TOOL, run: callTool, parse: (input) => input }];

serveWorkloads(async (workload) => {
  const messages = [{ role: 'user', content: JSON.stringify(workload) }];
  const { content } = await anthropic.beta.messages.toolRunner({ model: MODEL, max_tokens: 4096, tools, messages });
  return content.at(-1).text;
});
