import { expect, test } from 'vitest';
import {
  buildResults,
  CODE_EXECUTION,
  codeTool,
  createChat,
  getBlockTypes,
  getCellResult,
  getToolCalls,
  ONE_CALL,
  testEmulator,
} from './chat.js';

const GATHER = { code: 'import asyncio\nprint(*await asyncio.gather(*[echo({"n": n}) for n in range(5)]))' };
const DIRECT_CALLS = [{ name: 'echo', input: { n: 7 } }];

test.each([
  { streamed: true, threaded: true },
  { streamed: false, threaded: false },
])('variables persist between cells, and the model ends with the last stdout (%o)', async (mode) => {
  const model = [{ code: 'x = await echo({"n": 4})' }, { text: 'Next.', code: 'print(x + await echo({"n": 2}))' }];
  const api = await testEmulator({ model });
  const chat = createChat(api, mode);
  await chat.send('Go.');
  expect(getBlockTypes(await chat.reply())).toEqual([
    'code_execution_tool_result',
    'text',
    'server_tool_use',
    'tool_use',
  ]);
  const last = await chat.reply();
  expect(last).toMatchObject({ stop_reason: 'end_turn', content: [{}, { text: '42\n' }] });
  expect(last.container).toBeUndefined();
  expect(api.stats).toMatchObject({ containersMade: 1, cellsRun: 2, calls: 2, cellsLost: 0 });
  expect(api.requests.map((request) => request.continuation)).toEqual([false, true, true]);
  expect(api.requests[0]).not.toHaveProperty('body');
});

test('parallel calls arrive in one pause, in reverse order, and each gets its own result', async () => {
  const chat = createChat(await testEmulator({ model: [GATHER] }));
  expect(getToolCalls(await chat.send('Go.')).map((call) => call.input.n)).toEqual([4, 3, 2, 1, 0]);
  expect(getCellResult(await chat.reply()).stdout).toBe('0 1 2 3 4\n');
});

test('calls beyond maxCallsPerPause arrive in later pauses', async () => {
  const api = await testEmulator({ model: [GATHER], maxCallsPerPause: 2 });
  expect(getCellResult(await createChat(api).finish()).stdout).toBe('0 1 2 3 4\n');
  expect(api.requests).toHaveLength(4);
});

test('runs that share an emulator each keep their position in their own script', async () => {
  const api = await testEmulator({ model: ({ prompt }) => [ONE_CALL, { code: `print("${prompt}")` }] });
  const [a, b] = [createChat(api), createChat(api)];
  await a.send('a');
  await b.send('b');
  expect([await b.finish(), await a.finish()].map((last) => last.content.at(-1).text)).toEqual(['b\n', 'a\n']);
});

test('a transcript cut at a lost cell makes the model run that cell again', async () => {
  const second = { thinking: 'Hm.', text: 'Now the second.', calls: DIRECT_CALLS, code: 'print(await echo({"n": 2}))' };
  const api = await testEmulator({ model: [ONE_CALL, second, { text: ({ cells }) => `${cells.length} cells` }] });
  const chat = createChat(api);
  await chat.send('Go.');
  const { content } = await chat.reply();
  content.length = getBlockTypes({ content }).indexOf('server_tool_use');
  chat.container = undefined;
  const again = await chat.send([...buildResults({ content }), { type: 'text', text: 'The container is gone.' }]);
  expect(again.content.find((block) => block.type === 'server_tool_use').input.code).toBe(second.code);
  expect((await chat.finish()).content.at(-1).text).toBe('2 cells');
  expect(api.malformed).toEqual([]);
});

test('with local execution, a scripted cell becomes a call to run_python', async () => {
  const api = await testEmulator({ model: [{ text: 'Running.', ...ONE_CALL }] });
  const chat = createChat(api, { tools: [codeTool('run_python', { allowed_callers: undefined })] });
  expect(getToolCalls(await chat.send('Go.'))).toMatchObject([{ name: 'run_python', input: ONE_CALL }]);
  expect((await chat.reply(() => 'printed')).content).toMatchObject([{ text: 'printed' }]);
  expect(api.stats.containersMade).toBe(0);
});

test('direct calls, unknown blocks and stop reasons are sent in script order', async () => {
  const unknownBlock = { type: 'novel', payload: [1] };
  const model = [
    { blocks: [unknownBlock], calls: DIRECT_CALLS },
    { text: 'Wait.', stopReason: 'pause_turn' },
    { text: 'Bye.' },
  ];
  const chat = createChat(await testEmulator({ model }));
  expect((await chat.send('Go.')).content).toMatchObject([
    unknownBlock,
    { ...DIRECT_CALLS[0], caller: { type: 'direct' } },
  ]);
  expect((await chat.reply()).stop_reason).toBe('pause_turn');
  expect((await chat.send(undefined)).content).toMatchObject([{ text: 'Bye.' }]);
});

test('a script function receives the conversation', async () => {
  const model = ({ prompt, lastUserText, system, messages, tools }) => ({
    text: [prompt, lastUserText, system, messages.length, tools.length].join(),
  });
  const chat = createChat(await testEmulator({ model }), { system: 'S', threaded: true });
  await chat.send('A');
  expect((await chat.send('B')).content[0].text).toBe('A,B,S,3,2');
});

test('a script that never stops gets pause_turn, and a script that throws gets a 400 with its error', async () => {
  const api = await testEmulator({ model: () => ({ code: 'pass', cellError: 'too_many_requests' }) });
  const paused = await createChat(api).send('Go.');
  expect([paused.stop_reason, getCellResult(paused).error_code]).toEqual(['pause_turn', 'too_many_requests']);
  api.configure({ model: () => Promise.reject(new Error('typo')) });
  await expect(createChat(api).send('Go.')).rejects.toThrow(/400.*script failed: typo/);
  expect(api.malformed).toEqual([]);
});

test('later pauses and programmatic results cost nothing, and a repeated prompt is billed as a cache read', async () => {
  const api = await testEmulator({ model: [{ code: 'await echo({})\nawait echo({})' }], contextWindow: 1000 });
  const chat = createChat(api, { cache_control: { type: 'ephemeral' } });
  const large = () => 'x'.repeat(100_000);
  const { usage } = await chat.send('Go.');
  expect(usage.cache_read_input_tokens).toBe(0);
  expect(usage.cache_creation_input_tokens).toBeGreaterThan(0);
  expect((await chat.reply(large)).usage).toMatchObject({ input_tokens: 0, output_tokens: 0 });
  expect((await chat.reply(large)).usage.cache_read_input_tokens).toBe(usage.cache_creation_input_tokens);
  await expect(chat.send(large())).rejects.toThrow(/400.*prompt is too long/);
});

test('the files of a cell can be downloaded', async () => {
  const api = await testEmulator({ model: [{ code: 'pass', files: { 'out.csv': 'a,b\n' } }] });
  const [{ file_id }] = getCellResult(await createChat(api).finish()).content;
  const { files } = api.client();
  expect(await files.retrieveMetadata(file_id)).toMatchObject({ filename: 'out.csv', size_bytes: 4 });
  expect(await (await files.download(file_id)).text()).toBe('a,b\n');
  await expect(files.download('file_0')).rejects.toMatchObject({ status: 404 });
});

test('Haiku 4.5 accepts the tools and cannot call them from code', async () => {
  const api = await testEmulator({ model: [ONE_CALL] });
  const supported = async (id) => (await api.client().models.retrieve(id)).capabilities?.code_execution.supported;
  expect([await supported('claude-opus-5-5'), await supported('claude-haiku-4-5')]).toEqual([true, false]);
  await expect(supported('claude-typo')).rejects.toMatchObject({ status: 404 });
  expect(getCellResult(await createChat(api, { model: 'claude-haiku-4-5' }).finish()).stderr).toContain('NameError');
});

test('oddToolNames renames or hides a tool whose name is not a Python identifier', async () => {
  const api = await testEmulator({ model: [{ code: 'await get_x({})' }], oddToolNames: 'underscore' });
  const params = { tools: [CODE_EXECUTION, codeTool('get-x')] };
  expect(getToolCalls(await createChat(api, params).send('Go.'))[0].name).toBe('get-x');
  api.configure({ oddToolNames: 'hide' });
  expect(getCellResult(await createChat(api, params).send('Go.')).stderr).toContain('NameError');
});

test('the error for an invalid option names the option or its value', async () => {
  await expect(testEmulator({ model: [], resend: 'twice' } as any)).rejects.toThrow(/replay.*\n.*resend/);
  await expect(testEmulator({ model: [], callWindow: 'soon' })).rejects.toThrow('"soon"');
});
