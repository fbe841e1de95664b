import { expect, test, vi } from 'vitest';
import { buildResults, codeTool, createChat, getCellResult, startPausedChat, testEmulator } from './chat.js';

const THREADED = { threaded: true };
const errorWithCode = (errorCode, status = 400) => ({ status, errorCode });

test('a response can be continued only once, and a rejected request does not count', async () => {
  const { api, chat } = await startPausedChat({}, THREADED);
  const first = chat.last;
  await expect(chat.send([...buildResults(first), { type: 'text', text: 'More.' }])).rejects.toThrow(
    'only tool_result',
  );
  for (const change of [{ model: 'claude-sonnet-5-5' }, { tools: [codeTool('other')] }, { system: 'New.' }]) {
    await expect(chat.send(buildResults(first), change)).rejects.toMatchObject(
      errorWithCode('thread_fingerprint_mismatch'),
    );
  }
  expect(getCellResult(await chat.finish()).stdout).toBe('1 2\n');
  chat.last = first;
  await expect(chat.reply()).rejects.toMatchObject(errorWithCode('thread_already_continued'));
  expect(api.malformed).toHaveLength(1);
});

test('after a thread is forgotten, the conversation can continue with the full transcript', async () => {
  const { api, chat } = await startPausedChat({}, THREADED);
  api.forgetThreads();
  await expect(chat.reply()).rejects.toMatchObject(errorWithCode('thread_not_found', 404));
  const unthreaded = Object.assign(createChat(api), {
    messages: chat.messages,
    container: chat.container,
    last: chat.last,
  });
  expect(getCellResult(await unthreaded.finish()).stdout).toBe('1 2\n');
});

test('a thread accepts one request at a time', async () => {
  const { api, chat } = await startPausedChat({ model: [] }, THREADED);
  const { promise, resolve } = deferred();
  api.configure({ model: () => promise });
  const slow = chat.send('A');
  await vi.waitFor(() => expect(api.requests).toHaveLength(2), 30_000);
  await expect(chat.send('B')).rejects.toMatchObject(errorWithCode('thread_continue_in_flight'));
  resolve({ text: 'At last.' });
  expect((await slow).content[0].text).toBe('At last.');
});

function deferred() {
  let resolve;
  const promise = new Promise<any>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

test('a thread that uses code execution can be rejected, with or without an error code', async () => {
  const api = await testEmulator({ model: [], threads: 'unsupported' });
  await expect(createChat(api, THREADED).finish()).rejects.toMatchObject(errorWithCode('thread_unsupported_request'));
  api.configure({ threads: 'bad_request' });
  const errorWithoutCode = await createChat(api, THREADED)
    .finish()
    .catch((error) => error);
  expect([errorWithoutCode.status, errorWithoutCode.error.error.details]).toEqual([400, undefined]);
  expect((await createChat(api, { ...THREADED, tools: [] }).finish()).stop_reason).toBe('end_turn');
  expect(api.malformed).toEqual([]);
});
