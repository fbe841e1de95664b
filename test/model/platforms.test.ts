// Every client gets dummy credentials and a base URL on loopback, so that none looks for credentials of its own.

import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { json } from 'node:stream/consumers';
import { AnthropicAws } from '@anthropic-ai/aws-sdk';
import { AnthropicBedrock, AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk';
import { AnthropicFoundry } from '@anthropic-ai/foundry-sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { defineConfig, defineTool } from 'durable-ptc';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { hasCredentials } from '../../src/cli/credentials.js';
import { jobWith, testHarness } from '../support/harness.js';
import { listen } from '../worker/sockets.js';

const aws = { awsRegion: 'us-east-1', awsAccessKey: 'DUMMY', apiKey: null };
/** Without an `authClient`, the Vertex client looks for Google's default credentials, even with an `accessToken`. */
const authClient: any = { getRequestHeaders: async () => new Headers({ authorization: 'Bearer dummy' }) };

const PLATFORMS = {
  aws: {
    connect: (baseURL) => new AnthropicAws({ baseURL, ...aws, awsSecretAccessKey: 'dummy', workspaceId: 'dummy' }),
    job: { model: 'claude-opus-5-5' },
    expectedRequest: /^\/v1\/messages\S* AWS4-HMAC-SHA256 Credential=DUMMY/,
  },
  foundry: {
    connect: (baseURL) => new AnthropicFoundry({ baseURL, resource: null, apiKey: 'dummy' }),
    job: { model: 'claude-opus-5-5' },
    expectedRequest: /^\/v1\/messages\S* dummy$/,
  },
  bedrock: {
    connect: (baseURL) => new AnthropicBedrock({ baseURL, ...aws, awsSecretKey: 'dummy' }),
    job: { model: 'us.anthropic.claude-opus-5-5', execution: 'local', threads: true },
    expectedRequest:
      /^\/model\/us.anthropic.claude-opus-5-5\/invoke-with-response-stream AWS4-HMAC-SHA256 Credential=DUMMY/,
  },
  vertex: {
    connect: (baseURL) => new AnthropicVertex({ baseURL, region: 'global', projectId: 'dummy', authClient }),
    job: { model: 'claude-opus-5-5', execution: 'local', threads: true },
    expectedRequest: /\/models\/claude-opus-5-5:streamRawPredict Bearer dummy$/,
  },
};

/** Starts a proxy that converts a platform's requests to the Claude API's format and forwards them to the emulator. */
async function startPlatformProxy(api, sent: string[]) {
  const server = createServer(async (request, response) => {
    const { url = '', headers } = request;
    sent.push(`${url} ${headers.authorization ?? headers['x-api-key']}`);
    const { anthropic_version: _, anthropic_beta, ...body }: any = await json(request);
    const upstream = await fetch(`${api.url}/v1/messages`, {
      method: 'POST',
      headers: { 'x-api-key': 'dummy', 'anthropic-beta': String(anthropic_beta ?? headers['anthropic-beta'] ?? '') },
      body: JSON.stringify({ model: /models?\/([^/:]+)/.exec(url)?.[1], stream: true, ...body }),
    });
    response.writeHead(upstream.status, { 'content-type': String(upstream.headers.get('content-type')) });
    response.end(await upstream.text());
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
  const { api, client } = await testHarness(
    { jobs: [jobWith({ tools: [double], limits: { costUsd: 1 }, ...platform.job })] },
    {
      model: [{ code: `print(await double({'n': 21}))` }],
      anthropic: async (api) => platform.connect(await startPlatformProxy(api, sent)),
    },
  );
  const run = await client.run('job');

  expect(run).toMatchObject({ status: 'completed', text: '42\n' });
  expect(run.usage.costUsd).toBeGreaterThan(0);
  expect(sent).toEqual([
    expect.stringMatching(platform.expectedRequest),
    expect.stringMatching(platform.expectedRequest),
  ]);
  // Bedrock and Vertex do not support threads, even if the job asks for them.
  expect(api.requests[0].thread).toBe('execution' in platform.job ? undefined : 'create');
});

test('hosted execution is refused on a platform that lacks it, and the error suggests local execution', async () => {
  const baseURL = await startPlatformProxy(undefined, []);
  class CustomBedrock extends AnthropicBedrock {}
  const clients: [string, any][] = [
    ['Bedrock', PLATFORMS.bedrock.connect(baseURL)],
    ['Bedrock', new AnthropicBedrockMantle({ baseURL, awsRegion: 'us-east-1', apiKey: 'dummy' })],
    ['Bedrock', new CustomBedrock({ baseURL, awsRegion: 'us-east-1', apiKey: 'dummy' })],
    ['Vertex', PLATFORMS.vertex.connect(baseURL)],
  ];
  for (const [name, anthropic] of clients) {
    expect(() => defineConfig({ anthropic, jobs: [jobWith({})] })).toThrow(
      `Job "job" needs hosted execution, which ${name} lacks. Set execution: 'local'.`,
    );
  }
});

const FEDERATION_ENV = {
  ANTHROPIC_FEDERATION_RULE_ID: 'dummy',
  ANTHROPIC_ORGANIZATION_ID: 'dummy',
  ANTHROPIC_IDENTITY_TOKEN: 'dummy',
};

test.each([
  ['an empty environment', {}, false],
  ['an auth token', { ANTHROPIC_AUTH_TOKEN: 'dummy' }, true],
  ['a custom header', { ANTHROPIC_CUSTOM_HEADERS: 'Authorization: Bearer dummy' }, true],
  ['identity federation', FEDERATION_ENV, true],
  ['a profile that does not exist', { ANTHROPIC_PROFILE: 'missing' }, false],
])('the check for credentials recognises %s without sending a request', async (_, env, expected) => {
  const folder = mkdtempSync(`${tmpdir()}/durable-ptc-credentials-`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const sent: string[] = [];
  const baseEnv = { ANTHROPIC_BASE_URL: await startPlatformProxy(undefined, sent), ANTHROPIC_CONFIG_DIR: folder };
  for (const name of Object.keys(process.env)) if (name.startsWith('ANTHROPIC_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ ...baseEnv, ...env })) vi.stubEnv(name, value);

  expect(await hasCredentials({ jobs: [] })).toBe(expected);
  expect(sent).toEqual([]);
});
