import { startEmulator } from 'durable-ptc/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CODE_EXECUTION, cellOf, chat, emulator, ONE_CALL, resultsFor, tool } from './chat.js';

const withTool = (fields) => ({ tools: [CODE_EXECUTION, tool('echo', fields)] });
const TREE = {
  type: 'object',
  properties: { a: { $ref: '#/$defs/n' } },
  $defs: { n: { items: { $ref: '#/$defs/n' } } },
};
const CACHED = { cache_control: { type: 'ephemeral' } };

test.each([
  ['strict', withTool({ strict: true })],
  ['Circular $ref detected', withTool({ input_schema: TREE })],
  ['mcp_toolset cannot', withTool({ type: 'mcp_toolset' })],
  ['computer_toolset_20260801 cannot', withTool({ type: 'computer_toolset_20260801' })],
  ['not a Python identifier', withTool({ name: 'get-x' })],
  ['must be unique', { tools: [tool('a'), tool('a')] }],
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
])('a request is refused: %s', async (message, overrides) => {
  const api = await emulator({ model: [], outputFormat: 'reject' });
  await expect(chat(api).send('Go.', overrides)).rejects.toThrow(message);
  expect(api.malformed).toMatchObject([{ status: message === 'request_too_large' ? 413 : 400 }]);
});

test('a recursive schema is accepted on a direct tool, and a shared one on any', async () => {
  const api = await emulator({ model: [] });
  const shared = {
    type: 'object',
    properties: { a: { $ref: '#/$defs/n' }, b: { $ref: '#/$defs/n' } },
    $defs: { n: {} },
  };
  await chat(api, withTool({ input_schema: TREE, allowed_callers: ['direct'] })).finish();
  await chat(api, withTool({ input_schema: shared })).finish();
  expect(api.requests.map(({ status }) => status)).toEqual([200, 200]);
});

test('a request needs a key, and a response has a date and an id', async () => {
  const api = await emulator({ model: [], apiKey: 'right' });
  const response = await fetch(`${api.url}/v1/messages`, { method: 'POST', body: '{}' });
  expect(response.status).toBe(401);
  expect(response.headers.get('request-id')).toMatch(/^req_/);
  expect(response.headers.get('date')).toMatch(/GMT$/);
  await expect(api.client({ apiKey: 'wrong' }).models.retrieve('claude-opus-5-5')).rejects.toMatchObject({
    status: 401,
  });
  expect((await chat(api).finish()).stop_reason).toBe('end_turn');
});

describe('the reply to a pause', () => {
  let api;
  let run;
  beforeAll(async () => {
    api = await startEmulator({ model: [{ thinking: 'Hm.', ...ONE_CALL }] });
    run = chat(api);
    await run.send('Go.');
  });
  afterAll(() => api.close());

  const text = { type: 'text', text: 'More.' };
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AA==' } };

  test.each<[string, string, (parts: any) => unknown]>([
    ['no container', 'container_id is required', ({ body }) => Object.assign(body, { container: undefined })],
    ['the container as an object', 'container: ', ({ body }) => Object.assign(body, { container: run.last.container })],
    ['other tools', 'must stay the same', ({ body }) => Object.assign(body, withTool({ description: 'New.' }))],
    ['another model', 'must stay the same', ({ body }) => Object.assign(body, { model: 'claude-sonnet-5-5' })],
    ['text after the results', 'only tool_result blocks', ({ reply }) => reply.push(text)],
    ['text before the results', 'only tool_result blocks', ({ reply }) => reply.unshift(text)],
    ['an image', 'only text', ({ reply }) => Object.assign(reply[0], { content: [image] })],
    ['an unknown result', 'unexpected `tool_use_id`', ({ reply }) => Object.assign(reply[0], { tool_use_id: 'x' })],
    ['a result given twice', 'unexpected `tool_use_id`', ({ reply }) => reply.push(reply[0])],
    ['a missing result', 'without `tool_result`', ({ said }) => said.push({ ...said[2], id: 'toolu_2' })],
    ['a cached result', 'cache_control', ({ reply }) => Object.assign(reply[0], CACHED)],
    ['a cached call', 'cache_control', ({ said }) => Object.assign(said[2], CACHED)],
    ['a new turn', 'corresponding `code_exec', ({ body }) => body.messages.push({ role: 'user', content: 'Hi' })],
    ['a dropped cell', 'not found for tool use block', ({ said }) => said.splice(1, 1)],
    ['edited thinking', 'Invalid `signature`', ({ said }) => Object.assign(said[0], { thinking: 'No.' })],
    ['edited history', 'Invalid `signature`', ({ body }) => Object.assign(body.messages[0], { content: 'Stop.' })],
    ['thinking at the end', 'cannot be `thinking`', ({ said }) => said.splice(1)],
  ])('is refused with %s', async (_mistake, message, spoil) => {
    const reply = resultsFor(run.last);
    const body = { messages: [...structuredClone(run.messages), { role: 'user', content: reply }] };
    spoil({ body, reply, said: body.messages[1].content });
    await expect(run.send(undefined, body)).rejects.toThrow(message);
    expect(api.malformed.at(-1)).toMatchObject({ number: api.requests.length, status: 400 });
  });

  test('is still accepted afterwards, however the same history is spelt', async () => {
    run.messages[0].content = [{ text: 'Go.', type: 'text', ...CACHED }];
    expect(cellOf(await run.reply(() => [{ type: 'text', text: 'yes' }])).stdout).toBe('yes\n');
  });
});
