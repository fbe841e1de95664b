import type { AnthropicClient, Config } from '../definitions/config.js';

/** The SDK's clients each say whether their platform holds message threads. */
export function supportsThreads(client: AnthropicClient): boolean {
  return !('_supportsMessageThreads' in client) || client._supportsMessageThreads === true;
}

/** The config's own client, or else the one that the environment names. */
export async function anthropicClientOf({ anthropic }: Config): Promise<AnthropicClient> {
  return anthropic ?? new (await import('@anthropic-ai/sdk')).Anthropic();
}
