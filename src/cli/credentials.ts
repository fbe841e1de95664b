import { ServiceError, UsageError } from '../base/errors.js';
import type { AnthropicClient, Config } from '../definitions/config.js';

export const NO_API_KEY = 'There is no API key. Set ANTHROPIC_API_KEY, or give the config an `anthropic` client.';

export async function hasCredentials({ anthropic, jobs }: Config): Promise<boolean> {
  // A `scriptedModel` replaces the key only for the jobs that it has a script for.
  const { scriptedJobs }: { scriptedJobs?: string[] } = Object(anthropic);
  if (scriptedJobs) return jobs.every(({ name }) => scriptedJobs.includes(name));
  if (anthropic || process.env.ANTHROPIC_API_KEY) return true;
  // Only `buildRequest`, which sends nothing, checks all of the SDK's credential sources. Some sources exchange a token
  // over the network first. This `fetch` fails that exchange, so a connection error means that such a source exists.
  const { Anthropic, APIConnectionError } = await import('@anthropic-ai/sdk');
  const offline = new Anthropic({ fetch: () => Promise.reject(new Error('offline')) });
  return offline.buildRequest({ method: 'get', path: '/' }).then(
    () => true,
    (error) => error instanceof APIConnectionError,
  );
}

export async function requireCredentials(config: Config): Promise<void> {
  if (!(await hasCredentials(config))) throw new UsageError(NO_API_KEY);
}

/**
 * An in-process worker gets every run on the queue. With this client, runs that need Claude wait instead of failing.
 */
export const CLIENT_WITHOUT_KEY: AnthropicClient = {
  beta: {
    messages: {
      stream() {
        throw new ServiceError(NO_API_KEY);
      },
    },
  },
};
