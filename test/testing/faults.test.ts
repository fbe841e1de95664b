import { APIConnectionError, APIConnectionTimeoutError } from '@anthropic-ai/sdk';
import { expect, test } from 'vitest';
import { createChat, getCellResult, startPausedChat, testEmulator } from './chat.js';

const REQUEST = { model: 'claude-opus-5-5', max_tokens: 9, messages: [{ role: 'user' as const, content: 'Go.' }] };
const catchError = (promise: Promise<unknown>) =>
  promise.then(
    () => undefined,
    (error) => error,
  );

test('a fault selects its requests by number, by predicate and by count', async () => {
  const api = await testEmulator({ model: [] });
  api.inject({ status: 429, retryAfter: 7, at: [1, 3] });
  const overload = api.inject({ status: 529, when: ({ number }) => number > 3, times: 2 });
  const errors: any[] = [];
  for (let left = 6; left > 0; left--) errors.push(await catchError(createChat(api).finish()));
  expect(api.requests.map(({ status }) => status)).toEqual([429, 200, 429, 529, 529, 200]);
  expect(errors[0].headers.get('retry-after')).toBe('7');
  expect(overload.hits).toBe(2);
  expect(api.malformed).toEqual([]);
});

test.each([
  [400, 'You have reached your specified'],
  [402, 'billing_error'],
  [429, 'enforced_spend_limit_reached'],
] as const)('a spend limit can be reported with status %i', async (status, message) => {
  const api = await testEmulator({ model: [] });
  api.inject({ type: 'spend_limit', status });
  await expect(createChat(api).finish()).rejects.toThrow(new RegExp(`^${status} .*${message}`));
});

test.each([
  [{ type: 'cut' }, true],
  [{ type: 'cut' }, false],
  [{ type: 'cut', cleanly: true }, true],
  [{ type: 'stream_error' }, true],
  [{ type: 'lost' }, true],
  [{ status: 500, processed: true }, true],
] as const)(
  'with the fault %o, the request is processed but its response is lost (streamed: %s)',
  async (fault, streamed) => {
    const { api, chat } = await startPausedChat({}, { streamed });
    api.inject(fault);
    await expect(chat.reply()).rejects.toThrow();
    expect(getCellResult(await chat.finish()).stdout).toBe('1 2\n');
    expect(api.stats.resends).toBe(1);
  },
);

test('a lost response, a stream error and a hang each cause a different SDK error', async () => {
  const api = await testEmulator({ model: [] });
  const { messages } = api.client({ maxRetries: 0 });
  api.inject({ type: 'lost' });
  await expect(messages.create(REQUEST)).rejects.toBeInstanceOf(APIConnectionError);
  api.inject({ type: 'stream_error' });
  await expect(createChat(api).finish()).rejects.toMatchObject({ status: undefined, type: 'overloaded_error' });
  api.inject({ type: 'hang' });
  await expect(messages.create(REQUEST, { timeout: 200 })).rejects.toBeInstanceOf(APIConnectionTimeoutError);
});

test('a container can be killed by a fault or by killContainers', async () => {
  const api = await testEmulator({ model: [{ code: 'await echo({})' }], deadContainer: '404' });
  api.inject({ type: 'dead_container' });
  await expect(createChat(api).finish()).rejects.toMatchObject({ status: 404 });
  const chat = createChat(api);
  await chat.send('Go.');
  await api.killContainers();
  await expect(chat.reply()).rejects.toMatchObject({ status: 404 });
  expect(api.stats).toMatchObject({ containersKilled: 2, cellsLost: 2 });
});

test('requests beyond the rate limit get a 429, and succeed after the retry-after delay', async () => {
  const api = await testEmulator({ model: [], rateLimit: 2 });
  const errors = await Promise.all(Array.from({ length: 30 }, () => catchError(createChat(api).finish())));
  const rejected = errors.find(Boolean);
  expect(rejected.status).toBe(429);
  api.advance(`${rejected.headers.get('retry-after')}s`);
  expect((await createChat(api).finish()).stop_reason).toBe('end_turn');
});
