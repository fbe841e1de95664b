import type { ServerResponse } from 'node:http';
import { ApiError } from './api-error.js';
import { type ArmedFault, SPEND_LIMITS } from './faults.js';
import { JSON_TYPE, SSE_TYPE, toSse } from './http.js';
import { type Response, toEvents, toMessage } from './reply.js';

const firstHalf = <Whole extends { length: number; slice(from: number, to: number): Whole }>(whole: Whole) =>
  whole.slice(0, Math.floor(whole.length / 2));

/** Does a request's work and sends the response, unless a fault gets in the way of one or both. */
export async function deliver(
  outgoing: ServerResponse,
  work: () => Promise<Response>,
  streaming: boolean,
  fault: ArmedFault | undefined,
): Promise<void> {
  if (fault?.type === 'spend_limit') throw SPEND_LIMITS[fault.status];
  if (fault && 'processed' in fault) {
    if (fault.processed) await work();
    if ('status' in fault) throw new ApiError(fault.status, fault.message, fault);
    if (fault.type === 'lost') outgoing.destroy();
    return;
  }

  const response = await work();
  let events: { type: string }[] = streaming ? [...toEvents(response)] : [];
  if (fault?.type === 'stream_error') {
    const error = new ApiError(fault.status, 'Injected fault');
    if (!streaming) throw error;
    events = [...firstHalf(events), error.body];
  }
  if (fault?.type === 'cut') events = firstHalf(events);
  const whole = streaming ? toSse(events) : JSON.stringify(toMessage(response));
  const body = fault?.type === 'cut' && !streaming ? firstHalf(whole) : whole;
  outgoing.writeHead(200, streaming ? SSE_TYPE : JSON_TYPE);
  if (fault?.type === 'cut' && !fault.cleanly) outgoing.write(body, () => outgoing.destroy());
  else outgoing.end(body);
}
