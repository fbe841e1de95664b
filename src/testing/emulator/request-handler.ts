import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../base/errors.js';
import { ApiError, MalformedError } from './api-error.js';
import { createMessage } from './create-message.js';
import { newId } from './ids.js';
import { describeModel } from './models.js';
import { parseRequest } from './request.js';
import { type LoggedRequest, summarizeRequest } from './request-log.js';
import { JSON_HEADERS, sendError, sendResponse } from './send-response.js';
import type { EmulatorState } from './state.js';
import { THREADS_BETA } from './threads.js';

const MAX_REQUEST_BYTES = 32_000_000;

export async function handleRequest(state: EmulatorState, incoming: IncomingMessage, outgoing: ServerResponse) {
  outgoing.setHeader('request-id', newId('req'));
  setDateHeader(state, outgoing);
  try {
    const route = `${incoming.method} ${incoming.url?.split('?')[0]}`;
    if (route === 'POST /v1/messages') return await serveMessage(state, incoming, outgoing);
    authenticate(state, incoming);
    serveModelOrFile(state, route, outgoing);
  } catch (error) {
    sendError(outgoing, toApiError(error));
  }
}

function serveModelOrFile({ files, settings }: EmulatorState, route: string, outgoing: ServerResponse): void {
  const [, kind, id = '', download] = /^GET \/v1\/(models|files)\/([^/]+)(\/content)?$/.exec(route) ?? [];
  if (!kind) throw new ApiError(404, `The emulator does not serve ${route}.`);
  if (download) {
    const { metadata, content } = files.get(id);
    outgoing.writeHead(200, { 'content-type': metadata.mime_type }).end(content);
  } else {
    const resource = kind === 'models' ? describeModel(id, settings.contextWindow) : files.get(id).metadata;
    outgoing.writeHead(200, JSON_HEADERS).end(JSON.stringify(resource));
  }
}

async function serveMessage(state: EmulatorState, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const { bytes, chunks } = await readBody(incoming);
  const logged: LoggedRequest = { number: state.requests.length + 1, bytes };
  state.requests.push(logged);
  try {
    authenticate(state, incoming);
    const body = parseBody(chunks, bytes);
    if (state.settings.keepBodies) logged.body = body;
    const request = parseRequest(body);
    Object.assign(logged, summarizeRequest(request));
    const rateLimitHeaders = state.rateLimiter.admit(state.settings.rateLimit, state.clock.now());
    const fault = state.faults.take({ ...logged, body });
    if (fault) logged.fault = fault.type ?? 'status';
    if (fault?.type === 'dead_container') await state.containers.kill(request.container);
    const processRequest = async () => {
      const threadsEnabled = String(incoming.headers['anthropic-beta']).includes(THREADS_BETA);
      if (request.thread && !threadsEnabled) throw new MalformedError('thread: Extra inputs are not permitted');
      const response = await createMessage(state, request, bytes);
      logged.stopReason = response.stopReason;
      if (response.usage) outgoing.setHeaders(new Headers(rateLimitHeaders));
      setDateHeader(state, outgoing);
      return response;
    };
    await sendResponse(outgoing, processRequest, request.stream ?? false, fault);
  } catch (thrown) {
    const error = toApiError(thrown);
    logged.error = error.message;
    if (error instanceof MalformedError) state.malformed.push(logged);
    sendError(outgoing, error, logged.stream);
  }
  if (outgoing.headersSent) logged.status = outgoing.statusCode;
}

/** An oversized body is read to its end and discarded, so that the client can receive the error response. */
async function readBody(incoming: IncomingMessage): Promise<{ bytes: number; chunks: Buffer[] }> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming) {
    bytes += chunk.length;
    if (bytes <= MAX_REQUEST_BYTES) chunks.push(chunk);
  }
  return { bytes, chunks };
}

function parseBody(chunks: Buffer[], bytes: number): unknown {
  if (bytes > MAX_REQUEST_BYTES) throw new MalformedError('Request exceeds the maximum allowed number of bytes.', 413);
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new MalformedError('The request body is not valid JSON.');
  }
}

function authenticate({ settings }: EmulatorState, { headers }: IncomingMessage): void {
  const key = headers['x-api-key'] || headers.authorization?.replace(/^Bearer /, '');
  if (!key) throw new ApiError(401, 'x-api-key header is required');
  if (key !== (settings.apiKey ?? key)) throw new ApiError(401, 'invalid x-api-key');
}

function setDateHeader({ clock }: EmulatorState, outgoing: ServerResponse): void {
  outgoing.setHeader('date', new Date(clock.now()).toUTCString());
}

/** An unexpected error becomes a 400, because a client would retry a 500 and hide the cause from the test. */
const toApiError = (error: unknown) =>
  error instanceof ApiError ? error : new ApiError(400, `The emulator or its script failed: ${messageOf(error)}`);
