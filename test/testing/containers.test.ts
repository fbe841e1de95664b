import { expect, test, vi } from 'vitest';
import { callsOf, cellOf, chat, emulator, ONE_CALL, paused, resultsFor, typesOf } from './chat.js';

test('a reply after the window ends the cell with a TimeoutError', async () => {
  const { api, run } = await paused();
  api.advance('200s');
  await run.reply();
  api.advance('271s');
  const cell = cellOf(await run.reply());
  expect(cell.return_code).toBe(0);
  expect(cell.stderr).toContain("TimeoutError: Calling tool ['echo'] timed out (no response after 270s).");
});

test('the model can be set to try a lost cell again', async () => {
  const { api, run } = await paused({ retryLostCells: true });
  api.advance('271s');
  expect(typesOf(await run.reply())).toEqual(['code_execution_tool_result', 'server_tool_use', 'tool_use']);
  expect(cellOf(await run.finish()).stdout).toBe('1 2\n');
});

test('a container expires by itself on a scaled clock, and its Python ends', async () => {
  const model = [{ code: 'import os\nawait echo({"pid": os.getpid()})' }];
  const { api, run } = await paused({ model, timeScale: 3000 });
  await vi.waitFor(() => expect(() => process.kill(callsOf(run.last)[0].input.pid, 0)).toThrow('ESRCH'), 30_000);
  expect(api.stats).toMatchObject({ containersExpired: 1, containersAlive: 0, cellsLost: 1 });
});

test('a dead container shows in each of its four ways', async () => {
  const { api, run } = await paused();
  api.advance('301s');
  await expect(run.reply()).rejects.toMatchObject({ status: undefined, error: { error: { type: 'not_found_error' } } });
  for (const deadContainer of ['404', '500'] as const) {
    api.configure({ deadContainer });
    await expect(run.reply()).rejects.toMatchObject({ status: Number(deadContainer) });
  }
  api.configure({ deadContainer: 'unavailable' });
  expect(cellOf(await run.reply()).error_code).toBe('unavailable');
  expect(api.malformed).toEqual([]);
});

test('a continuation sent twice gets each of its four answers', async () => {
  const { api, run } = await paused();
  const messages = [...run.messages, { role: 'user', content: resultsFor(run.last) }];
  const send = (resend) => {
    api.configure({ resend });
    return run.send(undefined, { messages });
  };
  const [first, second] = await Promise.all([send('replay'), send('replay')]);
  expect(second.content).toEqual(first.content);
  await expect(send('reject')).rejects.toMatchObject({ status: 400 });
  expect(cellOf(await send('unavailable')).error_code).toBe('unavailable');
  const rerun = await send('rerun');
  expect(rerun.content).toMatchObject([{ input: { n: 1 }, caller: first.content[0].caller }]);
  expect(rerun.content[0].id).not.toBe(callsOf(messages[1])[0].id);
  run.messages = [...messages, { role: 'assistant', content: rerun.content }];
  expect(cellOf(await run.finish()).stdout).toBe('1 2\n');
  expect(api.stats.resends).toBe(4);
  expect(api.malformed).toEqual([]);
});

test.each([
  [false, { stdout: 'Error: no\n', return_code: 0 }],
  [true, { stderr: expect.stringContaining('Error: no'), return_code: 1 }],
])('is_error raises: %s', async (isErrorRaises, cell) => {
  const { run } = await paused({ model: [ONE_CALL], isErrorRaises });
  const [result] = resultsFor(run.last, () => 'Error: no');
  expect(cellOf(await run.send([{ ...result, is_error: true }]))).toMatchObject(cell);
});

test('only ended conversations lose their containers to the cap', async () => {
  const { api, run } = await paused({ maxIdleContainers: 1 });
  for (let left = 3; left > 0; left--) await chat(api).finish();
  expect(api.stats).toMatchObject({ containersMade: 4, containersAlive: 2, cellsLost: 0 });
  expect(cellOf(await run.finish()).stdout).toBe('1 2\n');
});

test('a pause can hold 10,000 calls, with 20 results of 1 MB among them', async () => {
  const code = 'import asyncio\nprint(sum(map(len, await asyncio.gather(*[echo({"n": n}) for n in range(10_000)]))))';
  const run = chat(await emulator({ model: [{ code }] }), { threaded: true, streamed: false });
  expect(callsOf(await run.send('Go.'))).toHaveLength(10_000);
  expect(cellOf(await run.reply(({ input }) => 'x'.repeat(input.n < 20 ? 1e6 : 1))).stdout).toBe('20009980\n');
});
