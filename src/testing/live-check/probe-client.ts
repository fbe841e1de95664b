import type { BetaMessage, MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { AnthropicClient, Config } from '../../definitions/config.js';
import { EMULATED_ID_PREFIX } from '../../definitions/ids.js';
import { classifyApiError } from '../../model/api-errors.js';
import { priceUsage } from '../../model/prices.js';

export type ProbeRequest = Omit<MessageCreateParamsBase, 'model' | 'max_tokens'>;

const MAX_TOKENS = 1024;
/** A request's estimated usage: the API's own prompt for code execution, and a response of the maximum length. */
const ESTIMATED_USAGE = { input_tokens: 6000, output_tokens: MAX_TOKENS };

/** Sends the probes' requests without retries, and keeps their total cost within a limit. */
export class ProbeClient {
  costUsd = 0;
  emulated = false;

  constructor(
    private readonly client: AnthropicClient,
    private readonly model: string,
    private readonly maxCostUsd: number,
    private readonly config: Pick<Config, 'prices'>,
  ) {}

  async send(request: ProbeRequest): Promise<BetaMessage> {
    const estimatedUsd = (await priceUsage(ESTIMATED_USAGE, this.model, this.config)).costUsd ?? 0;
    if (this.costUsd + estimatedUsd > this.maxCostUsd) {
      throw new Error(`Another request could exceed the limit of $${this.maxCostUsd}. Raise --max-cost.`);
    }
    const body = { ...request, model: this.model, max_tokens: MAX_TOKENS };
    // A retry would send the request twice, which is one of the things that the probes measure.
    const stream = this.client.beta.messages.stream(body, { maxRetries: 0 });
    const message = await stream.finalMessage().catch((error) => {
      // An interrupted response is billed for an unknown amount, so the estimate is counted.
      if (stream.response?.ok) this.costUsd += estimatedUsd;
      throw error;
    });
    this.costUsd += (await priceUsage(message.usage, this.model, this.config)).costUsd ?? 0;
    this.emulated ||= message.id.startsWith(EMULATED_ID_PREFIX);
    return message;
  }
}

/** Returns the error code of a 400 that rejects the request itself. Rethrows the rest, even a spend limit's 400. */
export function catchRejection(error: unknown): { errorCode?: string } {
  // `classifyApiError` returns `resend` for such a 400 only if the request used a thread.
  const context = { threading: 'create', hasContainer: false, paused: false, connected: false, attempt: 1 } as const;
  if (classifyApiError(error, context).kind !== 'resend') throw error;
  return { errorCode: Object(error).errorCode };
}
