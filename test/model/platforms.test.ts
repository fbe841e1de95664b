// Every client gets dummy credentials and a base URL on loopback, so that none looks for credentials of its own.

import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { AnthropicAws } from '@anthropic-ai/aws-sdk';
import { AnthropicBedrock, AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk';
import { AnthropicFoundry } from '@anthropic-ai/foundry-sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { defineConfig, defineTool } from 'durable-ptc';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { jobWith } from '../support/harness.js';
import { stageWithClient } from '../support/own-client.js';
import { listen } from '../worker/sockets.js';

const aws = { awsRegion: 'us-east-1', awsAccessKey: 'DUMMY', apiKey: null };
/** With no `authClient`, even beside an `accessToken`, the Vertex client asks Google's default chain. */
const authClient: any = { getRequestHeaders: async () => new Headers({ authorization: 'Bearer dummy' }) };

const PLATFORMS = {
  aws: {
    connect: (baseURL) => new AnthropicAws({ baseURL, ...aws, awsSecretAccessKey: 'dummy', workspaceId: 'dummy' }),
    job: { model: 'claude-opus-5-5' },
    sends: /^\/v1\/messages\S* AWS4-HMAC-SHA256 Credential=DUMMY/,
  },
  foundry: {
    connect: (baseURL) => new AnthropicFoundry({ baseURL, resource: null, apiKey: 'dummy' }),
    job: { model: 'claude-opus-5-5' },
    sends: /^\/v1\/messages\S* dummy$/,
  },
  bedrock: {
    connect: (baseURL) => new AnthropicBedrock({ baseURL, ...aws, awsSecretKey: 'dummy' }),
    job: { model: 'us.anthropic.claude-opus-5-5', execution: 'local', threads: true },
    sends: /^\/model\/us.anthropic.claude-opus-5-5\/invoke-with-response-stream AWS4-HMAC-SHA256 Credential=DUMMY/,
  },
  vertex: {
    connect: (baseURL) => new AnthropicVertex({ baseURL, region: 'global', projectId: 'dummy', authClient }),
    job: { model: 'claude-opus-5-5', execution: 'local', threads: true },
    sends: /\/models\/claude-opus-5-5:streamRawPredict Bearer dummy$/,
  },
};

/** Takes a platform's own form of a request, and passes it on to the emulator as the Claude API's. */
async function frontOf(api, sent: string[]) {
  const server = createServer(async (request, response) => {
    const { url = '', headers } = request;
    sent.push(`${url} ${headers.authorization ?? headers['x-api-key']}`);
    const { anthropic_version: _, anthropic_beta, ...body }: any = await json(request);
    const answer = await fetch(`${api.url}/v1/messages`, {
      method: 'POST',
      headers: { 'x-api-key': 'dummy', 'anthropic-beta': String(anthropic_beta ?? headers['anthropic-beta'] ?? '') },
      body: JSON.stringify({ model: /models?\/([^/:]+)/.exec(url)?.[1], stream: true, ...body }),
    });
    response.writeHead(answer.status, { 'content-type': String(answer.headers.get('content-type')) });
    response.end(await answer.text());
  });
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server)}`;
}

const double = defineTool({
  name: 'double',
  description: 'Doubles.',
  input: z.object({ n: z.number() }),
  effect: 'read',
  run: ({ n }) => 2 * n,
});

test.each(Object.entries(PLATFORMS))('a job runs, and is priced, through the client for %s', async (_, platform) => {
  const sent: string[] = [];
  const { api, client } = await stageWithClient(
    { model: [{ code: `print(await double({'n': 21}))` }] },
    async (api) => ({
      anthropic: platform.connect(await frontOf(api, sent)),
      jobs: [jobWith({ tools: [double], limits: { costUsd: 1 }, ...platform.job })],
    }),
  );
  const run = await client.run('job');

  expect(run).toMatchObject({ status: 'completed', text: '42\n' });
  expect(run.usage.costUsd).toBeGreaterThan(0);
  expect(sent).toEqual([expect.stringMatching(platform.sends), expect.stringMatching(platform.sends)]);
  // Bedrock and Vertex hold no threads, whatever the job asks for.
  expect(api.requests[0].thread).toBe('execution' in platform.job ? undefined : 'create');
});

test('hosted execution on a platform that lacks it is refused, with a pointer to local', async () => {
  const baseURL = await frontOf(undefined, []);
  class Ours extends AnthropicBedrock {}
  const clients: [string, any][] = [
    ['Bedrock', PLATFORMS.bedrock.connect(baseURL)],
    ['Bedrock', new AnthropicBedrockMantle({ baseURL, awsRegion: 'us-east-1', apiKey: 'dummy' })],
    ['Bedrock', new Ours({ baseURL, awsRegion: 'us-east-1', apiKey: 'dummy' })],
    ['Vertex', PLATFORMS.vertex.connect(baseURL)],
  ];
  for (const [name, anthropic] of clients) {
    expect(() => defineConfig({ anthropic, jobs: [jobWith({})] })).toThrow(
      `Job "job" needs hosted execution, which ${name} lacks. Set execution: 'local'.`,
    );
  }
});
