import { startEmulator } from 'durable-ptc/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { buildResults, CODE_EXECUTION, codeTool, createChat, getCellResult, ONE_CALL, testEmulator } from './chat.js';

const withTool = (fields) => ({ tools: [CODE_EXECUTION, codeTool('echo', fields)] });
const RECURSIVE_SCHEMA = {
  type: 'object',
  properties: { a: { $ref: '#/$defs/n' } },
  $defs: { n: { items: { $ref: '#/$defs/n' } } },
};
const CACHE_CONTROL = { cache_control: { type: 'ephemeral' } };

test.each([
  ['strict', withTool({ strict: true })],
  ['Circular $ref detected', withTool({ input_schema: RECURSIVE_SCHEMA })],
  ['mcp_toolset cannot', withTool({ type: 'mcp_toolset' })],
  ['computer_toolset_20260801 cannot', withTool({ type: 'computer_toolset_20260801' })],
  ['not a Python identifier', withTool({ name: 'get-x' })],
  ['must be unique', { tools: [codeTool('a'), codeTool('a')] }],
  ['disable_parallel_tool_use', { tool_choice: { type: 'auto', disable_parallel_tool_use: true } }],
  ['allowed_callers', { tool_choice: { type: 'tool', name: 'echo' } }],
  ['output_config.format', { output_config: { format: { type: 'json_schema', schema: {} } } }],
  ['temperature', { temperature: 0 }],
  ['only be provided when using the code execution tool', { tools: [], container: 'container_1' }],
  ['thread: Extra inputs', { thread: { type: 'create' } }],
  ['at least one message', { messages: [] }],
  ['non-empty content', { messages: [{ role: 'user', content: [] }] }],
  ['text content blocks must be non-empty', { messages: [{ role: 'user', content: ' ' }] }],
  ['messages: Too big', { messages: Array(100_001).fill({ role: 'user', content: 'a' }) }],
  ['request_too_large', { system: 'x'.repeat(32_000_000) }],
])('a malformed request is rejected: %s', async (message, overrides) => {
  const api = await testEmulator({ model: [], outputFormat: 'reject' });
  await expect(createChat(api).send('Go.', overrides)).rejects.toThrow(message);
  expect(api.malformed).toMatchObject([{ status: message === 'request_too_large' ? 413 : 400 }]);
});

test('a direct tool may have a recursive schema, and any tool may use one $ref twice', async () => {
  const api = await testEmulator({ model: [] });
  const shared = {
    type: 'object',
    properties: { a: { $ref: '#/$defs/n' }, b: { $ref: '#/$defs/n' } },
    $defs: { n: {} },
  };
  await createChat(api, withTool({ input_schema: RECURSIVE_SCHEMA, allowed_callers: ['direct'] })).finish();
  await createChat(api, withTool({ input_schema: shared })).finish();
  expect(api.requests.map(({ status }) => status)).toEqual([200, 200]);
});

test('a request needs a key, and a response has a date and an id', async () => {
  const api = await testEmulator({ model: [], apiKey: 'right' });
  const response = await fetch(`${api.url}/v1/messages`, { method: 'POST', body: '{}' });
  expect(response.status).toBe(401);
  expect(response.headers.get('request-id')).toMatch(/^req_/);
  expect(response.headers.get('date')).toMatch(/GMT$/);
  await expect(api.client({ apiKey: 'wrong' }).models.retrieve('claude-opus-5-5')).rejects.toMatchObject({
    status: 401,
  });
  expect((await createChat(api).finish()).stop_reason).toBe('end_turn');
});

describe('the reply to a pause', () => {
  let api;
  let chat;
  beforeAll(async () => {
    api = await startEmulator({ model: [{ thinking: 'Hm.', ...ONE_CALL }] });
    chat = createChat(api);
    await chat.send('Go.');
  });
  afterAll(() => api.close());

  const text = { type: 'text', text: 'More.' };
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AA==' } };

  test.each<[string, string, (parts: any) => unknown]>([
    ['no container', 'container_id is required', ({ body }) => Object.assign(body, { container: undefined })],
    [
      'the container as an object',
      'container: ',
      ({ body }) => Object.assign(body, { container: chat.last.container }),
    ],
    ['other tools', 'must stay the same', ({ body }) => Object.assign(body, withTool({ description: 'New.' }))],
    ['another model', 'must stay the same', ({ body }) => Object.assign(body, { model: 'claude-sonnet-5-5' })],
    ['text after the results', 'only tool_result blocks', ({ reply }) => reply.push(text)],
    ['text before the results', 'only tool_result blocks', ({ reply }) => reply.unshift(text)],
    ['an image', 'only text', ({ reply }) => Object.assign(reply[0], { content: [image] })],
    ['an unknown result', 'unexpected `tool_use_id`', ({ reply }) => Object.assign(reply[0], { tool_use_id: 'x' })],
    ['a result given twice', 'unexpected `tool_use_id`', ({ reply }) => reply.push(reply[0])],
    [
      'a missing result',
      'without `tool_result`',
      ({ assistantBlocks }) => assistantBlocks.push({ ...assistantBlocks[2], id: 'toolu_2' }),
    ],
    ['a cached result', 'cache_control', ({ reply }) => Object.assign(reply[0], CACHE_CONTROL)],
    ['a cached call', 'cache_control', ({ assistantBlocks }) => Object.assign(assistantBlocks[2], CACHE_CONTROL)],
    ['a new turn', 'corresponding `code_exec', ({ body }) => body.messages.push({ role: 'user', content: 'Hi' })],
    ['a dropped cell', 'not found for tool use block', ({ assistantBlocks }) => assistantBlocks.splice(1, 1)],
    [
      'edited thinking',
      'Invalid `signature`',
      ({ assistantBlocks }) => Object.assign(assistantBlocks[0], { thinking: 'No.' }),
    ],
    ['edited history', 'Invalid `signature`', ({ body }) => Object.assign(body.messages[0], { content: 'Stop.' })],
    ['thinking at the end', 'cannot be `thinking`', ({ assistantBlocks }) => assistantBlocks.splice(1)],
  ])('is rejected if it has %s', async (_mistake, message, introduceMistake) => {
    const reply = buildResults(chat.last);
    const body = { messages: [...structuredClone(chat.messages), { role: 'user', content: reply }] };
    introduceMistake({ body, reply, assistantBlocks: body.messages[1].content });
    await expect(chat.send(undefined, body)).rejects.toThrow(message);
    expect(api.malformed.at(-1)).toMatchObject({ number: api.requests.length, status: 400 });
  });

  test('is still accepted after those rejections, even if the history is written in an equivalent form', async () => {
    chat.messages[0].content = [{ text: 'Go.', type: 'text', ...CACHE_CONTROL }];
    expect(getCellResult(await chat.reply(() => [{ type: 'text', text: 'yes' }])).stdout).toBe('yes\n');
  });
});
