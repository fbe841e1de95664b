import { type EmulatorOptions, startEmulator } from 'durable-ptc/testing';
import { onTestFinished } from 'vitest';

export const CODE_EXECUTION = { type: 'code_execution_20260120', name: 'code_execution' };
const THREADS_BETA_OPTIONS = { headers: { 'anthropic-beta': 'message-threads-2026-08-12' } };

export const codeTool = (name: string, fields = {}) => ({
  name,
  input_schema: { type: 'object' },
  allowed_callers: ['code_execution_20260120'],
  ...fields,
});

export const ONE_CALL = { code: 'print(await echo({"n": 1}))' };
const TWO_CALLS = { code: 'print(await echo({"n": 1}), await echo({"n": 2}))' };

export const getToolCalls = (message) => message.content.filter((block) => block.type === 'tool_use');
export const getBlockTypes = (message) => message.content.map((block) => block.type);
export const getCellResult = (message) =>
  message.content.find((block) => block.type === 'code_execution_tool_result').content;
export const buildResults = (message, answer: (call) => unknown = (call) => `${call.input.n}`) =>
  getToolCalls(message).map((call) => ({ type: 'tool_result', tool_use_id: call.id, content: answer(call) }));

/** Starts an emulator that is closed when the test ends. */
export async function testEmulator(options: EmulatorOptions) {
  const api = await startEmulator(options);
  onTestFinished(() => api.close());
  return api;
}

/** A minimal client loop that a test drives one request at a time. A failed request leaves the chat unchanged. */
export function createChat(api, { threaded = false, streamed = true, ...params }: any = {}) {
  const client = api.client({ maxRetries: 0 });
  const chat = {
    messages: [] as any[],
    container: undefined as string | undefined,
    last: undefined as any,
    async send(content, overrides = {}) {
      const newMessages = content === undefined ? [] : [{ role: 'user', content }];
      const body: any = { model: 'claude-opus-5-5', max_tokens: 1024, container: chat.container };
      Object.assign(body, { tools: [CODE_EXECUTION, codeTool('echo')] }, params);
      if (threaded && chat.last) {
        const thread = { type: 'continue', previous_message_id: chat.last.id };
        Object.assign(body, { thread, messages: newMessages, tools: undefined, system: undefined });
      } else {
        Object.assign(
          body,
          { messages: [...chat.messages, ...newMessages] },
          threaded && { thread: { type: 'create' } },
        );
      }
      Object.assign(body, overrides);
      const options = threaded ? THREADS_BETA_OPTIONS : {};
      chat.last = await (streamed
        ? client.messages.stream(body, options).finalMessage()
        : client.messages.create(body, options));
      chat.messages.push(...newMessages, { role: 'assistant', content: chat.last.content });
      chat.container = chat.last.container?.id ?? chat.container;
      return chat.last;
    },
    reply: (answer?) => chat.send(buildResults(chat.last, answer)),
    async finish(answer?) {
      if (!chat.last) await chat.send('Go.');
      while (chat.last.stop_reason === 'tool_use') await chat.reply(answer);
      return chat.last;
    },
  };
  return chat;
}

/** Starts an emulator and a chat, and runs the chat up to its first pause. */
export async function startPausedChat(options: Partial<EmulatorOptions> = {}, params = {}) {
  const api = await testEmulator({ model: [TWO_CALLS], ...options });
  const chat = createChat(api, params);
  await chat.send('Go.');
  return { api, chat };
}
