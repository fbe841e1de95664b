import type { Anthropic } from '@anthropic-ai/sdk';
import type { AnthropicClient, Config } from '../definitions/config.js';

/** Probes with the SDK's `thread()`, which sends no request and throws on a platform without threads. */
export function supportsThreads(client: AnthropicClient): boolean {
  const messages: Partial<Anthropic['beta']['messages']> = client.beta.messages;
  try {
    messages.thread?.({ model: 'unused', max_tokens: 1 });
    return true;
  } catch {
    return false;
  }
}

/** Returns the config's client, or else a default client that reads its credentials from the environment. */
export async function getAnthropicClient({ anthropic }: Config): Promise<AnthropicClient> {
  return anthropic ?? new (await import('@anthropic-ai/sdk')).Anthropic();
}
