import type { BetaUsage } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { UsageError } from '../base/errors.js';
import type { Config, Price } from '../definitions/config.js';
import type { Job } from '../definitions/job.js';
import type { Usage } from '../definitions/run.js';

export type BilledUsage = Partial<BetaUsage>;

type Pricing = Pick<Config, 'prices'>;

/** Anthropic charges more for tokens when inference is restricted to the US. */
const US_ONLY_MULTIPLIER = 1.1;

/** Totals and prices one response's usage. The cost is null if any model in it has no known price. */
export async function priceUsage(billed: BilledUsage, model: string, config: Pricing): Promise<Usage> {
  const parts = splitByModel(billed, model);
  const sum = (field: Extract<keyof BilledUsage, `${string}put_tokens`>) =>
    parts.reduce((total, { tokens }) => total + (tokens[field] ?? 0), 0);
  const costs = await Promise.all([
    ...parts.map(({ tokens, name }) =>
      calculateCost(toPriceCounts(tokens), name, config, billed.inference_geo === 'us'),
    ),
    calculateCost(
      { web_searches: billed.server_tool_use?.web_search_requests ?? 0 },
      priceKey(model, billed.speed),
      config,
    ),
  ]);
  return {
    inputTokens: sum('input_tokens'),
    outputTokens: sum('output_tokens'),
    cacheReadTokens: sum('cache_read_input_tokens'),
    cacheWriteTokens: sum('cache_creation_input_tokens'),
    costUsd: costs.reduce((total, cost) => (total === null || cost === null ? null : total + cost)),
  };
}

export async function hasPrice(model: string, config: Pricing): Promise<boolean> {
  return (await calculateCost({}, model, config)) !== null;
}

/** Throws unless every model that the job may use has a price, without which a dollar limit cannot be enforced. */
export async function requirePrice(
  { model, params = {} }: Pick<Job, 'model' | 'params'>,
  config: Pricing,
): Promise<void> {
  const others = [...(params.tools ?? []), ...(Array.isArray(params.fallbacks) ? params.fallbacks : [])];
  const names = [priceKey(model, params.speed), ...others.flatMap((other) => ('model' in other ? other.model : []))];
  for (const name of names) {
    if (await hasPrice(name, config)) continue;
    throw new UsageError(
      `The price of ${name} is unknown, so a dollar limit cannot be enforced. Add it to the config's \`prices\`, or remove the limit.`,
    );
  }
}

/** Returns the model's key in the config's `prices`. Fast mode is priced separately, and genai-prices lacks it. */
function priceKey(model: string, speed: BilledUsage['speed']): string {
  return speed === 'fast' ? `${model}:fast` : model;
}

/** Splits usage by model. The API's totals omit compaction and advisor tokens, and merge a model with its fallback. */
function splitByModel(billed: BilledUsage, model: string): { tokens: BilledUsage; name: string }[] {
  const jobModel = priceKey(model, billed.speed);
  const iterations = billed.iterations ?? [];
  const parts = iterations.map((tokens) => {
    const reported = 'model' in tokens && tokens.model;
    // The API may report the job's model under an alias that `prices` lacks, so its name is used only for other models.
    const mayDiffer = tokens.type === 'advisor_message' || iterations.some(({ type }) => type === 'fallback_message');
    return { tokens, name: mayDiffer && reported && reported !== model ? reported : jobModel };
  });
  const itemized = iterations.some(({ type }) => type === 'message' || type === 'fallback_message');
  return itemized ? parts : [{ tokens: billed, name: jobModel }, ...parts];
}

function toPriceCounts(tokens: BilledUsage): Record<string, number> {
  const reads = tokens.cache_read_input_tokens ?? 0;
  const writes = tokens.cache_creation_input_tokens ?? 0;
  return {
    // The API counts cached tokens separately, but genai-prices expects them in the total.
    input_tokens: (tokens.input_tokens ?? 0) + reads + writes,
    output_tokens: tokens.output_tokens ?? 0,
    cache_read_tokens: reads,
    cache_write_tokens: writes,
    cache_write_1h_tokens: Math.min(writes, tokens.cache_creation?.ephemeral_1h_input_tokens ?? 0),
  };
}

async function calculateCost(
  counts: Record<string, number>,
  model: string,
  { prices }: Pricing,
  usOnly = false,
): Promise<number | null> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const custom = prices?.[model];
  if (custom) return calcPrice(counts, 'own', { provider: toCustomProvider(custom) })?.total_price ?? null;
  // genai-prices matches some models by prefix, and would return the standard price for fast mode.
  if (model.endsWith(':fast')) return null;
  const listed = calcPrice(counts, model, { providerId: guessProvider(model) });
  return listed && listed.total_price * (usOnly ? US_ONLY_MULTIPLIER : 1);
}

function guessProvider(model: string): string {
  if (model.includes('anthropic.')) return 'aws';
  return model.includes('@') ? 'google' : 'anthropic';
}

function toCustomProvider(price: Price) {
  const prices = {
    input_mtok: price.input,
    output_mtok: price.output,
    cache_read_mtok: price.cacheRead ?? price.input / 10,
    cache_write_mtok: price.cacheWrite ?? price.input * 1.25,
    cache_write_1h_mtok: price.input * 2,
    web_searches_kcount: price.webSearch ?? 10,
  };
  return { id: 'own', name: 'own', api_pattern: '', models: [{ id: 'own', match: { equals: 'own' }, prices }] };
}
