import { type EmulatorOptions, startEmulator } from 'durable-ptc/testing';
import { onTestFinished } from 'vitest';

export const CODE_EXECUTION = { type: 'code_execution_20260120', name: 'code_execution' };
const THREADS = { headers: { 'anthropic-beta': 'message-threads-2026-08-12' } };

export const tool = (name: string, fields = {}) => ({
  name,
  input_schema: { type: 'object' },
  allowed_callers: ['code_execution_20260120'],
  ...fields,
});

export const ONE_CALL = { code: 'print(await echo({"n": 1}))' };
const TWO_CALLS = { code: 'print(await echo({"n": 1}), await echo({"n": 2}))' };

export const callsOf = (message) => message.content.filter((block) => block.type === 'tool_use');
export const typesOf = (message) => message.content.map((block) => block.type);
export const cellOf = (message) => message.content.find((block) => block.type === 'code_execution_tool_result').content;
export const resultsFor = (message, answer: (call) => unknown = (call) => `${call.input.n}`) =>
  callsOf(message).map((call) => ({ type: 'tool_result', tool_use_id: call.id, content: answer(call) }));

export async function emulator(options: EmulatorOptions) {
  const api = await startEmulator(options);
  onTestFinished(() => api.close());
  return api;
}

/** The textbook client loop, a step at a time. A request that fails leaves the chat as it was. */
export function chat(api, { threaded = false, streamed = true, ...params }: any = {}) {
  const client = api.client({ maxRetries: 0 });
  const self = {
    messages: [] as any[],
    container: undefined as string | undefined,
    last: undefined as any,
    async send(content, overrides = {}) {
      const added = content === undefined ? [] : [{ role: 'user', content }];
      const body: any = { model: 'claude-opus-5-5', max_tokens: 1024, container: self.container };
      Object.assign(body, { tools: [CODE_EXECUTION, tool('echo')] }, params);
      if (threaded && self.last) {
        const thread = { type: 'continue', previous_message_id: self.last.id };
        Object.assign(body, { thread, messages: added, tools: undefined, system: undefined });
      } else {
        Object.assign(body, { messages: [...self.messages, ...added] }, threaded && { thread: { type: 'create' } });
      }
      Object.assign(body, overrides);
      const options = threaded ? THREADS : {};
      self.last = await (streamed
        ? client.messages.stream(body, options).finalMessage()
        : client.messages.create(body, options));
      self.messages.push(...added, { role: 'assistant', content: self.last.content });
      self.container = self.last.container?.id ?? self.container;
      return self.last;
    },
    reply: (answer?) => self.send(resultsFor(self.last, answer)),
    async finish(answer?) {
      if (!self.last) await self.send('Go.');
      while (self.last.stop_reason === 'tool_use') await self.reply(answer);
      return self.last;
    },
  };
  return self;
}

/** A chat that stands at its first pause. */
export async function paused(options: Partial<EmulatorOptions> = {}, params = {}) {
  const api = await emulator({ model: [TWO_CALLS], ...options });
  const run = chat(api, params);
  await run.send('Go.');
  return { api, run };
}
