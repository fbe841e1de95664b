import type { AnthropicClient, Config } from './config.js';
import { UsageError } from './errors.js';
import type { Job } from './job.js';

/** By the provider name that each of the SDK's clients has. Unlike a class's name, it survives subclasses and minifiers. */
const WITHOUT_CODE_EXECUTION: Record<string, string> = { 'aws.bedrock': 'Bedrock', 'gcp.vertex_ai': 'Vertex' };

export function checkPlatform(job: Job, client: AnthropicClient | undefined): void {
  const platform = WITHOUT_CODE_EXECUTION[Object(client)._genAIProviderName];
  if (platform && job.execution !== 'local') {
    throw new UsageError(`Job "${job.name}" needs hosted execution, which ${platform} lacks. Set execution: 'local'.`);
  }
}

/** The SDK's clients each say whether their platform holds message threads. */
export function supportsThreads(client: AnthropicClient): boolean {
  return !('_supportsMessageThreads' in client) || client._supportsMessageThreads === true;
}

/** The config's own client, or else the one that the environment names. */
export async function anthropicOf({ anthropic }: Config): Promise<AnthropicClient> {
  return anthropic ?? new (await import('@anthropic-ai/sdk')).Anthropic();
}
