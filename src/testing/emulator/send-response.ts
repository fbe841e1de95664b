import type { ServerResponse } from 'node:http';
import { ApiError } from './api-error.js';
import { type ParsedFault, SPEND_LIMIT_ERRORS } from './faults.js';
import { type ApiResponse, toEvents, toMessage } from './response.js';

export const JSON_HEADERS = { 'content-type': 'application/json' };
const SSE_HEADERS = { 'content-type': 'text/event-stream; charset=utf-8' };

const toSse = (events: { type: string }[]) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');

export function sendError(outgoing: ServerResponse, error: ApiError, streaming = false): void {
  const { retryAfter, inStream } = error.details;
  const body = { ...error.body, request_id: outgoing.getHeader('request-id') };
  if (retryAfter !== undefined) outgoing.setHeader('retry-after', retryAfter);
  if (inStream && streaming) outgoing.writeHead(200, SSE_HEADERS).end(toSse([body]));
  else outgoing.writeHead(error.status, JSON_HEADERS).end(JSON.stringify(body));
}

/** Processes a request and sends the response. An injected fault can skip the processing or break the response. */
export async function sendResponse(
  outgoing: ServerResponse,
  processRequest: () => Promise<ApiResponse>,
  streaming: boolean,
  fault: ParsedFault | undefined,
): Promise<void> {
  if (fault?.type === 'spend_limit') throw SPEND_LIMIT_ERRORS[fault.status];
  if (fault && 'processed' in fault) {
    if (fault.processed) await processRequest();
    if ('status' in fault) throw new ApiError(fault.status, fault.message, fault);
    if (fault.type === 'lost') outgoing.destroy();
    return;
  }

  const response = await processRequest();
  let events: { type: string }[] = streaming ? [...toEvents(response)] : [];
  if (fault?.type === 'stream_error') {
    const error = new ApiError(fault.status, 'Injected fault');
    if (!streaming) throw error;
    events = [...events.slice(0, events.length / 2), error.body];
  }
  if (fault?.type === 'cut') events = events.slice(0, events.length / 2);
  const fullBody = streaming ? toSse(events) : JSON.stringify(toMessage(response));
  const body = fault?.type === 'cut' && !streaming ? fullBody.slice(0, fullBody.length / 2) : fullBody;
  outgoing.writeHead(200, streaming ? SSE_HEADERS : JSON_HEADERS);
  if (fault?.type === 'cut' && !fault.cleanly) outgoing.write(body, () => outgoing.destroy());
  else outgoing.end(body);
}
