import { UsageError } from '../base/errors.js';
import type { AnthropicClient } from './config.js';
import type { Job } from './job.js';

export function checkPlatform(job: Job, client: AnthropicClient | undefined): void {
  const platform = client && detectPlatformWithoutHostedExecution(client);
  if (platform && job.execution !== 'local') {
    throw new UsageError(`Job "${job.name}" needs hosted execution, which ${platform} lacks. Set execution: 'local'.`);
  }
}

/** Public fields identify the client because, unlike a class name, they survive subclassing and minifying. */
function detectPlatformWithoutHostedExecution(client: AnthropicClient): string | undefined {
  // The clients of the other platforms, including Claude Platform on AWS, all have the Files API.
  if ('files' in client) return undefined;
  if ('awsRegion' in client) return 'Bedrock';
  return 'region' in client && 'projectId' in client ? 'Vertex' : undefined;
}
