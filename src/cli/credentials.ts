import { ServiceError, UsageError } from '../base/errors.js';
import type { AnthropicClient, Config } from '../definitions/config.js';

/** The SDK has several sources of credentials, so it is asked to prepare a request, which goes nowhere. */
export async function hasCredentials({ anthropic, jobs }: Config): Promise<boolean> {
  // A `scriptedModel` stands in for a key only in the jobs that it has a script for.
  const { scriptedJobs }: { scriptedJobs?: string[] } = Object(anthropic);
  if (scriptedJobs) return jobs.every(({ name }) => scriptedJobs.includes(name));
  if (anthropic || process.env.ANTHROPIC_API_KEY) return true;
  const { Anthropic } = await import('@anthropic-ai/sdk');
  let prepared = false;
  const fetch = async () => {
    prepared = true;
    return Response.json({});
  };
  await new Anthropic({ fetch, maxRetries: 0 }).models.list().then(undefined, () => {});
  return prepared;
}

export const NO_KEY = 'There is no API key. Set ANTHROPIC_API_KEY, or give the config an `anthropic` client.';

/** For a command's own worker, which takes up every run on the queue. It holds up those that need Claude, and fails none. */
export const KEYLESS: AnthropicClient = {
  beta: {
    messages: {
      stream() {
        throw new ServiceError(NO_KEY);
      },
    },
  },
};

export async function requireCredentials(config: Config): Promise<void> {
  if (!(await hasCredentials(config))) throw new UsageError(NO_KEY);
}
