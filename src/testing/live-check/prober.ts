import type { BetaMessage, MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { AnthropicClient, Config } from '../../definitions/config.js';
import { EMULATED_ID_PREFIX } from '../../definitions/ids.js';
import { priceUsage } from '../../model/prices.js';

export type Ask = Omit<MessageCreateParamsBase, 'model' | 'max_tokens'>;

const MAX_TOKENS = 1024;
/** What a request is taken to cost before it is sent: the API's own prompt for code execution, and a full answer. */
const RESERVED = { input_tokens: 6000, output_tokens: MAX_TOKENS };

/** Sends a probe's requests, once each, and keeps count of what they cost. */
export class Prober {
  costUsd = 0;
  emulated = false;

  constructor(
    private readonly client: AnthropicClient,
    private readonly model: string,
    private readonly maxCostUsd: number,
    private readonly config: Pick<Config, 'prices'>,
  ) {}

  async send(ask: Ask): Promise<BetaMessage> {
    const reserved = (await priceUsage(RESERVED, this.model, this.config)).costUsd ?? 0;
    if (this.costUsd + reserved > this.maxCostUsd) {
      throw new Error(`Another request could pass the limit of $${this.maxCostUsd}. Raise --max-cost.`);
    }
    // A retry would itself be a request sent twice, and spoil what is being measured.
    const stream = this.client.beta.messages.stream(
      { ...ask, model: this.model, max_tokens: MAX_TOKENS },
      { maxRetries: 0 },
    );
    const message = await stream.finalMessage().catch((error) => {
      // A response that began and broke off has been billed for an unknown amount.
      if (stream.response?.ok) this.costUsd += reserved;
      throw error;
    });
    this.costUsd += (await priceUsage(message.usage, this.model, this.config)).costUsd ?? 0;
    this.emulated ||= message.id.startsWith(EMULATED_ID_PREFIX);
    return message;
  }
}
