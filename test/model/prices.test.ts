import { describe, expect, test } from 'vitest';
import { priceUsage, requirePrice } from '../../src/model/prices.js';

const MILLION = 1_000_000;
/** A million tokens cost $4 as input, $20 as output, $0.20 as cache reads, and $5 or $8 as cache writes. */
const OPUS = 'claude-opus-5-5';
const prices = {
  'My-Deployment': { input: 10, output: 100 },
  discounted: { input: 1, output: 2, cacheRead: 3, cacheWrite: 4, webSearch: 5 },
  'claude-opus-5-5:fast': { input: 8, output: 40 },
  'claude-sonnet-5': { input: 0, output: 0 },
};
const config: any = { prices };
const allTokenKinds = {
  input_tokens: MILLION,
  output_tokens: MILLION,
  cache_read_input_tokens: MILLION,
  cache_creation_input_tokens: MILLION,
};
const searches = { server_tool_use: { web_search_requests: 1000 } };
const iteration = (type, model?) => ({ type, model, input_tokens: MILLION, output_tokens: 0 });

test.each<[string, string, any, number | null]>([
  ['input', OPUS, { input_tokens: MILLION }, 4],
  ['output', OPUS, { output_tokens: MILLION }, 20],
  ['cache reads', OPUS, { cache_read_input_tokens: MILLION }, 0.2],
  ['cache writes', OPUS, { cache_creation_input_tokens: MILLION }, 5],
  [
    'cache writes, half of them for an hour',
    OPUS,
    { cache_creation_input_tokens: MILLION, cache_creation: { ephemeral_1h_input_tokens: MILLION / 2 } },
    6.5,
  ],
  ['web searches', OPUS, searches, 10],
  [
    'inference in the US, whose premium applies only to tokens',
    OPUS,
    { input_tokens: MILLION, inference_geo: 'us', ...searches },
    14.4,
  ],
  [
    'compaction, which the totals leave out',
    OPUS,
    { input_tokens: MILLION, iterations: [iteration('compaction'), iteration('message')] },
    8,
  ],
  [
    "an advisor, at its own model's price",
    OPUS,
    { input_tokens: MILLION, iterations: [iteration('message'), iteration('advisor_message', 'claude-fable-5')] },
    14,
  ],
  [
    'a fallback, each model at its own price',
    OPUS,
    { input_tokens: MILLION, iterations: [iteration('message', OPUS), iteration('fallback_message', 'claude-opus-5')] },
    9,
  ],
  [
    'short turns that together exceed the long-context threshold, at the standard price',
    'claude-sonnet-4-5',
    { input_tokens: 300_000, iterations: Array(2).fill({ type: 'message', input_tokens: 150_000 }) },
    0.9,
  ],
  ["Bedrock's regional price", 'us.anthropic.claude-opus-5-5', { input_tokens: MILLION }, 4.4],
  ["Vertex's name for a model", 'claude-haiku-4-5@20251001', { input_tokens: MILLION }, 1],
  [
    'an override, with the usual cache prices',
    'My-Deployment',
    { ...allTokenKinds, ...searches },
    10 + 100 + 1 + 12.5 + 10,
  ],
  ['an override of every price', 'discounted', { ...allTokenKinds, ...searches }, 15],
  ["an override, in place of the library's price", 'claude-sonnet-5', allTokenKinds, 0],
  [
    'an override, when the API reports another model name',
    'My-Deployment',
    { iterations: [iteration('message', OPUS)] },
    10,
  ],
  ['fast mode, by its override', OPUS, { input_tokens: MILLION, speed: 'fast' }, 8],
  ['fast mode with no override, as unknown', 'claude-opus-4-8', { input_tokens: MILLION, speed: 'fast' }, null],
  ['an unknown model, as unknown', 'claude-next', allTokenKinds, null],
  [
    'an unknown advisor, as unknown',
    OPUS,
    { iterations: [iteration('message'), iteration('advisor_message', 'claude-next')] },
    null,
  ],
])('prices %s', async (_, model, billed, dollars) => {
  const { costUsd } = await priceUsage(billed, model, config);
  expect(costUsd).toEqual(dollars === null ? null : expect.closeTo(dollars, 9));
});

test('the tokens of compaction and advisors are counted', async () => {
  const billed: any = {
    input_tokens: MILLION,
    iterations: [iteration('compaction'), iteration('message'), iteration('advisor_message', OPUS)],
  };
  expect(await priceUsage(billed, OPUS, config)).toMatchObject({ inputTokens: 3 * MILLION });
});

describe('a dollar limit needs the price of', () => {
  test.each<[string, any, string]>([
    ['the model', { model: 'claude-next' }, 'claude-next'],
    ['fast mode', { model: 'claude-opus-5', params: { speed: 'fast' } }, 'claude-opus-5:fast'],
    ['a fallback', { model: OPUS, params: { fallbacks: [{ model: 'claude-next' }] } }, 'claude-next'],
    ['an advisor', { model: OPUS, params: { tools: [{ name: 'advisor', model: 'claude-next' }] } }, 'claude-next'],
  ])('%s', async (_, job, name) => {
    await expect(requirePrice(job, config)).rejects.toThrow(`The price of ${name} is unknown`);
  });
});
