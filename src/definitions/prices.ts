import type { BetaUsage } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { Config } from './config.js';
import { UsageError } from './errors.js';

/** Dollars for a million tokens, and for a thousand web searches. */
export interface Price {
  input: number;
  output: number;
  /** The default is a tenth of `input`. */
  cacheRead?: number;
  /** For five minutes. The default is 1.25 times `input`. */
  cacheWrite?: number;
  /** The default is 10. */
  webSearch?: number;
}

export type Billed = Partial<BetaUsage>;

/** The dollars that `usage` costs, or null where the model's price is unknown. */
export async function costOf(usage: Billed, model: string, { prices }: Pick<Config, 'prices'>): Promise<number | null> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const reads = usage.cache_read_input_tokens ?? 0;
  const writes = usage.cache_creation_input_tokens ?? 0;
  const counts = {
    // The API counts cached tokens apart; the price library wants them in the total.
    input_tokens: (usage.input_tokens ?? 0) + reads + writes,
    output_tokens: usage.output_tokens ?? 0,
    cache_read_tokens: reads,
    cache_write_tokens: writes,
    cache_write_1h_tokens: Math.min(writes, usage.cache_creation?.ephemeral_1h_input_tokens ?? 0),
    web_searches: usage.server_tool_use?.web_search_requests ?? 0,
  };
  const own = prices?.[model];
  const source = own ? { provider: providerFor(model, own) } : { providerId: providerOf(model) };
  return calcPrice(counts, model, source)?.total_price ?? null;
}

/** A dollar limit that could never be reached would be no limit. */
export async function requirePrice(model: string, config: Pick<Config, 'prices'>): Promise<void> {
  if ((await costOf({}, model, config)) !== null) return;
  throw new UsageError(
    `The price of ${model} is unknown, so a dollar limit cannot be kept. Add it to the config's \`prices\`, or remove the limit.`,
  );
}

function providerOf(model: string): string {
  if (model.includes('anthropic.')) return 'aws';
  return model.includes('@') ? 'google' : 'anthropic';
}

function providerFor(model: string, price: Price) {
  const prices = {
    input_mtok: price.input,
    output_mtok: price.output,
    cache_read_mtok: price.cacheRead ?? price.input / 10,
    cache_write_mtok: price.cacheWrite ?? price.input * 1.25,
    cache_write_1h_mtok: price.input * 2,
    web_searches_kcount: price.webSearch ?? 10,
  };
  return { id: 'own', name: 'own', api_pattern: '', models: [{ id: model, match: { equals: model }, prices }] };
}
