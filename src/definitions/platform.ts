import type { AnthropicClient } from './config.js';
import { UsageError } from './errors.js';
import type { Job } from './job.js';

/** Bedrock and Vertex have no code execution. Their clients are told by name, since we do not depend on them. */
export function checkPlatform(job: Job, client: AnthropicClient | undefined): void {
  const platform = /Bedrock|Vertex/.exec(client?.constructor.name ?? '')?.[0];
  if (platform && job.execution !== 'local') {
    throw new UsageError(`Job "${job.name}" needs hosted execution, which ${platform} lacks. Set execution: 'local'.`);
  }
}

/** The SDK's clients each say whether their platform holds message threads. */
export function supportsThreads(client: AnthropicClient): boolean {
  return !('_supportsMessageThreads' in client) || client._supportsMessageThreads === true;
}
