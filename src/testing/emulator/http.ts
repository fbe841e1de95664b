import type { IncomingMessage, ServerResponse } from 'node:http';
import { type ApiError, Malformed } from './api-error.js';

const MAX_REQUEST_BYTES = 32_000_000;

/** An oversized body is read to its end and dropped, so that the client gets to hear the refusal. */
export async function readBody(incoming: IncomingMessage): Promise<{ bytes: number; json(): unknown }> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming) {
    bytes += chunk.length;
    if (bytes <= MAX_REQUEST_BYTES) chunks.push(chunk);
  }
  const json = () => {
    if (bytes > MAX_REQUEST_BYTES) throw new Malformed('Request exceeds the maximum allowed number of bytes.', 413);
    try {
      return JSON.parse(Buffer.concat(chunks).toString());
    } catch {
      throw new Malformed('The request body is not valid JSON.');
    }
  };
  return { bytes, json };
}

export const JSON_TYPE = { 'content-type': 'application/json' };
export const SSE_TYPE = { 'content-type': 'text/event-stream; charset=utf-8' };

export const toSse = (events: { type: string }[]) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');

export function sendError(outgoing: ServerResponse, error: ApiError, streaming = false): void {
  const { retryAfter, inStream } = error.details;
  const body = { ...error.body, request_id: outgoing.getHeader('request-id') };
  if (retryAfter !== undefined) outgoing.setHeader('retry-after', retryAfter);
  if (inStream && streaming) outgoing.writeHead(200, SSE_TYPE).end(toSse([body]));
  else outgoing.writeHead(error.status, JSON_TYPE).end(JSON.stringify(body));
}
