import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import Anthropic from '@anthropic-ai/sdk';

export const recordingPath = (name: string) =>
  fileURLToPath(new URL(`../../../shared/recordings/${name}`, import.meta.url));

export const NO_RECORDINGS = !existsSync(recordingPath('')) && '../shared/recordings is absent';

/** Returns the events of a .jsonl recording, grouped by response. */
function readRecording(file: string): any[][] {
  const responses: any[][] = [];
  for (const line of readFileSync(file, 'utf8').trim().split('\n')) {
    const event = JSON.parse(line);
    if (event.type === 'message_start') responses.push([]);
    responses.at(-1)?.push(event);
  }
  return responses;
}

/** Reads the recorded dice game: its cell, what the cell printed, and the rolls that the tool returned, in order. */
export function diceGame() {
  const file = recordingPath('dice-game-stream.jsonl');
  const responses = readRecording(file);
  const events = responses.flat();
  const { code } = JSON.parse(events.map((event) => event.delta?.partial_json ?? '').join(''));
  const { stdout } = events.find((event) => event.content_block?.content?.stdout).content_block.content;
  const rolls: string[] = stdout.match(/(?<=rolls: )\d/g);
  return { file, responses, code, stdout, rolls };
}

/** Starts a server that answers each request with the recording's next response, and stores the request bodies. */
export async function replayRecording(file: string) {
  const responses = readRecording(file);
  const requests: any[] = [];
  const server = createServer(async (incoming, outgoing) => {
    const isMessage = incoming.method === 'POST' && incoming.url?.split('?')[0] === '/v1/messages';
    const events = isMessage ? responses[requests.push(await json(incoming)) - 1] : undefined;
    if (!events) {
      const error = { type: 'invalid_request_error', message: 'The recording has no response to this request.' };
      outgoing.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
      return;
    }
    // The recording has no headers, so the date is derived: the API's is 300 s before the container expires.
    const container = events.map((event) => (event.message ?? event.delta)?.container).find(Boolean);
    if (container) outgoing.setHeader('date', new Date(Date.parse(container.expires_at) - 300_000).toUTCString());
    outgoing.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': `req_${requests.length}` });
    outgoing.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as any).port}`;
  const apiKey = 'recording-key';
  return {
    url,
    requests,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: apiKey },
    client: () => new Anthropic({ baseURL: url, apiKey, authToken: null }),
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
