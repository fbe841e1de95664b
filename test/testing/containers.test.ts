import { expect, test, vi } from 'vitest';
import {
  buildResults,
  createChat,
  getBlockTypes,
  getCellResult,
  getToolCalls,
  ONE_CALL,
  startPausedChat,
  testEmulator,
} from './chat.js';

test('a reply after the call window ends the cell with a TimeoutError', async () => {
  const { api, chat } = await startPausedChat();
  api.advance('200s');
  await chat.reply();
  api.advance('271s');
  const cell = getCellResult(await chat.reply());
  expect(cell.return_code).toBe(0);
  expect(cell.stderr).toContain("TimeoutError: Calling tool ['echo'] timed out (no response after 270s).");
});

test('with retryLostCells, the model runs a timed-out cell again', async () => {
  const { api, chat } = await startPausedChat({ retryLostCells: true });
  api.advance('271s');
  expect(getBlockTypes(await chat.reply())).toEqual(['code_execution_tool_result', 'server_tool_use', 'tool_use']);
  expect(getCellResult(await chat.finish()).stdout).toBe('1 2\n');
});

test('with timeScale, a container expires early and its Python process exits', async () => {
  const model = [{ code: 'import os\nawait echo({"pid": os.getpid()})' }];
  const { api, chat } = await startPausedChat({ model, timeScale: 3000 });
  await vi.waitFor(() => expect(() => process.kill(getToolCalls(chat.last)[0].input.pid, 0)).toThrow('ESRCH'), 30_000);
  expect(api.stats).toMatchObject({ containersExpired: 1, containersAlive: 0, cellsLost: 1 });
});

test('deadContainer selects one of four ways to report an expired container', async () => {
  const { api, chat } = await startPausedChat();
  api.advance('301s');
  await expect(chat.reply()).rejects.toMatchObject({
    status: undefined,
    error: { error: { type: 'not_found_error' } },
  });
  for (const deadContainer of ['404', '500'] as const) {
    api.configure({ deadContainer });
    await expect(chat.reply()).rejects.toMatchObject({ status: Number(deadContainer) });
  }
  api.configure({ deadContainer: 'unavailable' });
  expect(getCellResult(await chat.reply()).error_code).toBe('unavailable');
  expect(api.malformed).toEqual([]);
});

test('resend selects one of four responses to tool results that are sent twice', async () => {
  const { api, chat } = await startPausedChat();
  const messages = [...chat.messages, { role: 'user', content: buildResults(chat.last) }];
  const send = (resend) => {
    api.configure({ resend });
    return chat.send(undefined, { messages });
  };
  const [first, second] = await Promise.all([send('replay'), send('replay')]);
  expect(second.content).toEqual(first.content);
  await expect(send('reject')).rejects.toMatchObject({ status: 400 });
  expect(getCellResult(await send('unavailable')).error_code).toBe('unavailable');
  const rerun = await send('rerun');
  expect(rerun.content).toMatchObject([{ input: { n: 1 }, caller: first.content[0].caller }]);
  expect(rerun.content[0].id).not.toBe(getToolCalls(messages[1])[0].id);
  chat.messages = [...messages, { role: 'assistant', content: rerun.content }];
  expect(getCellResult(await chat.finish()).stdout).toBe('1 2\n');
  expect(api.stats.resends).toBe(4);
  expect(api.malformed).toEqual([]);
});

test.each([
  [false, { stdout: 'Error: no\n', return_code: 0 }],
  [true, { stderr: expect.stringContaining('Error: no'), return_code: 1 }],
])('isErrorRaises decides whether an is_error result raises in Python (%s)', async (isErrorRaises, cell) => {
  const { chat } = await startPausedChat({ model: [ONE_CALL], isErrorRaises });
  const [result] = buildResults(chat.last, () => 'Error: no');
  expect(getCellResult(await chat.send([{ ...result, is_error: true }]))).toMatchObject(cell);
});

test('maxIdleContainers evicts only the containers of ended conversations', async () => {
  const { api, chat } = await startPausedChat({ maxIdleContainers: 1 });
  for (let left = 3; left > 0; left--) await createChat(api).finish();
  expect(api.stats).toMatchObject({ containersMade: 4, containersAlive: 2, cellsLost: 0 });
  expect(getCellResult(await chat.finish()).stdout).toBe('1 2\n');
});

test('a pause can hold 10,000 calls, with 20 results of 1 MB among them', async () => {
  const code = 'import asyncio\nprint(sum(map(len, await asyncio.gather(*[echo({"n": n}) for n in range(10_000)]))))';
  const chat = createChat(await testEmulator({ model: [{ code }] }), { threaded: true, streamed: false });
  expect(getToolCalls(await chat.send('Go.'))).toHaveLength(10_000);
  expect(getCellResult(await chat.reply(({ input }) => 'x'.repeat(input.n < 20 ? 1e6 : 1))).stdout).toBe('20009980\n');
});
