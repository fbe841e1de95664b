import { expect, test, vi } from 'vitest';
import { jobWith, testHarness } from '../support/harness.js';

const model = [{ text: 'Hello.' }];

test('a run sends its requests through the client that the `anthropic` option creates', async () => {
  const fetchSpy = vi.fn(fetch);
  const anthropic = async (api) => api.client({ fetch: fetchSpy });
  const { client, api } = await testHarness({ jobs: [jobWith({})] }, { model, anthropic });

  expect(await client.run('job')).toMatchObject({ status: 'completed', text: 'Hello.' });
  expect(fetchSpy).toHaveBeenCalledOnce();
  expect(api.requests).toHaveLength(1);
});

test("if the `anthropic` option returns nothing, the emulator's client replaces the config's", async () => {
  const stream = vi.fn();
  const config = { jobs: [jobWith({})], anthropic: { beta: { messages: { stream } } } };
  const { client, api } = await testHarness(config, { model, anthropic: () => undefined });

  expect(await client.run('job')).toMatchObject({ status: 'completed', text: 'Hello.' });
  expect(stream).not.toHaveBeenCalled();
  expect(api.requests).toHaveLength(1);
});
