import { UsageError } from '../base/errors.js';
import type { AnthropicClient } from './config.js';
import type { Job } from './job.js';

/** By the provider name that each of the SDK's clients has. Unlike a class's name, it survives subclasses and minifiers. */
const WITHOUT_CODE_EXECUTION: Record<string, string> = { 'aws.bedrock': 'Bedrock', 'gcp.vertex_ai': 'Vertex' };

export function checkPlatform(job: Job, client: AnthropicClient | undefined): void {
  const platform = WITHOUT_CODE_EXECUTION[Object(client)._genAIProviderName];
  if (platform && job.execution !== 'local') {
    throw new UsageError(`Job "${job.name}" needs hosted execution, which ${platform} lacks. Set execution: 'local'.`);
  }
}
