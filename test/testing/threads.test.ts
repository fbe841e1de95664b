import { expect, test, vi } from 'vitest';
import { cellOf, chat, emulator, paused, resultsFor, tool } from './chat.js';

const THREADED = { threaded: true };
const coded = (errorCode, status = 400) => ({ status, errorCode });

test('a response can be continued once, and a refused request does not use that up', async () => {
  const { api, run } = await paused({}, THREADED);
  const first = run.last;
  await expect(run.send([...resultsFor(first), { type: 'text', text: 'More.' }])).rejects.toThrow('only tool_result');
  for (const change of [{ model: 'claude-sonnet-5-5' }, { tools: [tool('other')] }, { system: 'New.' }]) {
    await expect(run.send(resultsFor(first), change)).rejects.toMatchObject(coded('thread_fingerprint_mismatch'));
  }
  expect(cellOf(await run.finish()).stdout).toBe('1 2\n');
  run.last = first;
  await expect(run.reply()).rejects.toMatchObject(coded('thread_already_continued'));
  expect(api.malformed).toHaveLength(1);
});

test('a forgotten thread goes on from the whole transcript', async () => {
  const { api, run } = await paused({}, THREADED);
  api.forgetThreads();
  await expect(run.reply()).rejects.toMatchObject(coded('thread_not_found', 404));
  const unthreaded = Object.assign(chat(api), { messages: run.messages, container: run.container, last: run.last });
  expect(cellOf(await unthreaded.finish()).stdout).toBe('1 2\n');
});

test('a thread takes one request at a time', async () => {
  const { api, run } = await paused({ model: [] }, THREADED);
  const { promise, resolve } = deferred();
  api.configure({ model: () => promise });
  const slow = run.send('A');
  await vi.waitFor(() => expect(api.requests).toHaveLength(2), 30_000);
  await expect(run.send('B')).rejects.toMatchObject(coded('thread_continue_in_flight'));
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

test('threads can be refused together with code execution, with a reason or without', async () => {
  const api = await emulator({ model: [], threads: 'unsupported' });
  await expect(chat(api, THREADED).finish()).rejects.toMatchObject(coded('thread_unsupported_request'));
  api.configure({ threads: 'bad_request' });
  const unexplained = await chat(api, THREADED)
    .finish()
    .catch((error) => error);
  expect([unexplained.status, unexplained.error.error.details]).toEqual([400, undefined]);
  expect((await chat(api, { ...THREADED, tools: [] }).finish()).stop_reason).toBe('end_turn');
  expect(api.malformed).toEqual([]);
});
