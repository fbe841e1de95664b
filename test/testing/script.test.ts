import { expect, test } from 'vitest';
import { CODE_EXECUTION, callsOf, cellOf, chat, emulator, ONE_CALL, resultsFor, tool, typesOf } from './chat.js';

const GATHER = { code: 'import asyncio\nprint(*await asyncio.gather(*[echo({"n": n}) for n in range(5)]))' };
const DIRECT = [{ name: 'echo', input: { n: 7 } }];

test.each([
  { streamed: true, threaded: true },
  { streamed: false, threaded: false },
])('variables last from cell to cell, and the model ends with the last stdout (%o)', async (mode) => {
  const model = [{ code: 'x = await echo({"n": 4})' }, { text: 'Next.', code: 'print(x + await echo({"n": 2}))' }];
  const api = await emulator({ model });
  const run = chat(api, mode);
  await run.send('Go.');
  expect(typesOf(await run.reply())).toEqual(['code_execution_tool_result', 'text', 'server_tool_use', 'tool_use']);
  const last = await run.reply();
  expect(last).toMatchObject({ stop_reason: 'end_turn', content: [{}, { text: '42\n' }] });
  expect(last.container).toBeUndefined();
  expect(api.stats).toMatchObject({ containersMade: 1, cellsRun: 2, calls: 2, cellsLost: 0 });
  expect(api.requests.map((request) => request.continuation)).toEqual([false, true, true]);
  expect(api.requests[0]).not.toHaveProperty('body');
});

test('gathered calls come in one pause, out of order, and each gets its own result', async () => {
  const run = chat(await emulator({ model: [GATHER] }));
  expect(callsOf(await run.send('Go.')).map((call) => call.input.n)).toEqual([4, 3, 2, 1, 0]);
  expect(cellOf(await run.reply()).stdout).toBe('0 1 2 3 4\n');
});

test('calls beyond the most in a pause come in later ones', async () => {
  const api = await emulator({ model: [GATHER], maxCallsPerPause: 2 });
  expect(cellOf(await chat(api).finish()).stdout).toBe('0 1 2 3 4\n');
  expect(api.requests).toHaveLength(4);
});

test('runs that share an emulator each keep their own place in their own script', async () => {
  const api = await emulator({ model: ({ prompt }) => [ONE_CALL, { code: `print("${prompt}")` }] });
  const [a, b] = [chat(api), chat(api)];
  await a.send('a');
  await b.send('b');
  expect([await b.finish(), await a.finish()].map((last) => last.content.at(-1).text)).toEqual(['b\n', 'a\n']);
});

test('a transcript cut at a lost cell makes the model run that cell again', async () => {
  const second = { thinking: 'Hm.', text: 'Now the second.', calls: DIRECT, code: 'print(await echo({"n": 2}))' };
  const api = await emulator({ model: [ONE_CALL, second, { text: ({ cells }) => `${cells.length} cells` }] });
  const run = chat(api);
  await run.send('Go.');
  const { content } = await run.reply();
  content.length = typesOf({ content }).indexOf('server_tool_use');
  run.container = undefined;
  const again = await run.send([...resultsFor({ content }), { type: 'text', text: 'The container is gone.' }]);
  expect(again.content.find((block) => block.type === 'server_tool_use').input.code).toBe(second.code);
  expect((await run.finish()).content.at(-1).text).toBe('2 cells');
  expect(api.malformed).toEqual([]);
});

test('the same script serves local execution', async () => {
  const api = await emulator({ model: [{ text: 'Running.', ...ONE_CALL }] });
  const run = chat(api, { tools: [tool('run_python', { allowed_callers: undefined })] });
  expect(callsOf(await run.send('Go.'))).toMatchObject([{ name: 'run_python', input: ONE_CALL }]);
  expect((await run.reply(() => 'printed')).content).toMatchObject([{ text: 'printed' }]);
  expect(api.stats.containersMade).toBe(0);
});

test('direct calls, unknown blocks and stop reasons are played in order', async () => {
  const novel = { type: 'novel', payload: [1] };
  const model = [{ blocks: [novel], calls: DIRECT }, { text: 'Wait.', stopReason: 'pause_turn' }, { text: 'Bye.' }];
  const run = chat(await emulator({ model }));
  expect((await run.send('Go.')).content).toMatchObject([novel, { ...DIRECT[0], caller: { type: 'direct' } }]);
  expect((await run.reply()).stop_reason).toBe('pause_turn');
  expect((await run.send(undefined)).content).toMatchObject([{ text: 'Bye.' }]);
});

test('a function sees the conversation', async () => {
  const model = ({ prompt, lastUserText, system, messages, tools }) => ({
    text: [prompt, lastUserText, system, messages.length, tools.length].join(),
  });
  const run = chat(await emulator({ model }), { system: 'S', threaded: true });
  await run.send('A');
  expect((await run.send('B')).content[0].text).toBe('A,B,S,3,2');
});

test('a script that never stops gets pause_turn, and one that throws says so', async () => {
  const api = await emulator({ model: () => ({ code: 'pass', cellError: 'too_many_requests' }) });
  const paused = await chat(api).send('Go.');
  expect([paused.stop_reason, cellOf(paused).error_code]).toEqual(['pause_turn', 'too_many_requests']);
  api.configure({ model: () => Promise.reject(new Error('typo')) });
  await expect(chat(api).send('Go.')).rejects.toThrow(/400.*script failed: typo/);
  expect(api.malformed).toEqual([]);
});

test('later pauses and programmatic results cost nothing, and a cached prompt is read', async () => {
  const api = await emulator({ model: [{ code: 'await echo({})\nawait echo({})' }], contextWindow: 1000 });
  const run = chat(api, { cache_control: { type: 'ephemeral' } });
  const large = () => 'x'.repeat(100_000);
  const { usage } = await run.send('Go.');
  expect(usage.cache_read_input_tokens).toBe(0);
  expect(usage.cache_creation_input_tokens).toBeGreaterThan(0);
  expect((await run.reply(large)).usage).toMatchObject({ input_tokens: 0, output_tokens: 0 });
  expect((await run.reply(large)).usage.cache_read_input_tokens).toBe(usage.cache_creation_input_tokens);
  await expect(run.send(large())).rejects.toThrow(/400.*prompt is too long/);
});

test('the files of a cell can be downloaded', async () => {
  const api = await emulator({ model: [{ code: 'pass', files: { 'out.csv': 'a,b\n' } }] });
  const [{ file_id }] = cellOf(await chat(api).finish()).content;
  const { files } = api.client();
  expect(await files.retrieveMetadata(file_id)).toMatchObject({ filename: 'out.csv', size_bytes: 4 });
  expect(await (await files.download(file_id)).text()).toBe('a,b\n');
  await expect(files.download('file_0')).rejects.toMatchObject({ status: 404 });
});

test('Haiku 4.5 accepts the tools and cannot call them from code', async () => {
  const api = await emulator({ model: [ONE_CALL] });
  const supported = async (id) => (await api.client().models.retrieve(id)).capabilities?.code_execution.supported;
  expect([await supported('claude-opus-5-5'), await supported('claude-haiku-4-5')]).toEqual([true, false]);
  await expect(supported('claude-typo')).rejects.toMatchObject({ status: 404 });
  expect(cellOf(await chat(api, { model: 'claude-haiku-4-5' }).finish()).stderr).toContain('NameError');
});

test('a name that Python cannot spell is renamed or hidden, as set', async () => {
  const api = await emulator({ model: [{ code: 'await get_x({})' }], oddToolNames: 'underscore' });
  const params = { tools: [CODE_EXECUTION, tool('get-x')] };
  expect(callsOf(await chat(api, params).send('Go.'))[0].name).toBe('get-x');
  api.configure({ oddToolNames: 'hide' });
  expect(cellOf(await chat(api, params).send('Go.')).stderr).toContain('NameError');
});

test('a wrong option is named', async () => {
  await expect(emulator({ model: [], resend: 'twice' } as any)).rejects.toThrow(/replay.*\n.*resend/);
  await expect(emulator({ model: [], callWindow: 'soon' })).rejects.toThrow('"soon"');
});
