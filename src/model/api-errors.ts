import type { APIError } from '@anthropic-ai/sdk';
import { messageOf, ServiceError } from '../base/errors.js';

/** How a request uses message threads: it continues one, starts one, or sends the whole transcript without one. */
export type Threading = 'continue' | 'create' | 'none';

export interface FailedRequest {
  threading: Threading;
  hasContainer: boolean;
  /** Whether the request carries tool results for a paused cell. */
  paused: boolean;
  /** Whether the response had started to arrive. */
  connected: boolean;
  attempt: number;
}

export type ApiErrorAction =
  /** All workers back off for `afterMs`. `unprocessed` means that the API certainly did not act on the request. */
  | { kind: 'retry'; reason: string; afterMs?: number; unprocessed: boolean }
  | { kind: 'resend'; threading: Threading }
  | { kind: 'recover'; reason: string }
  | { kind: 'fail'; reason: string };

const THREAD_LOST_CODES = [
  'thread_not_found',
  'thread_already_continued',
  'thread_continue_in_flight',
  'thread_fingerprint_mismatch',
];
const TOO_LARGE_CODES = ['request_json_values_limit_exceeded', 'request_body_too_large_after_decoding'];
/** An error event inside a stream has a type, but no HTTP status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  api_error: 500,
  overloaded_error: 529,
};
/** The API can report a dead container as a plain 500. From this attempt on, a 500 is treated as a dead container. */
const DEAD_CONTAINER_ATTEMPTS = 3;

export const SHORTEN_HINT =
  'Have tools return less, have scripts print less, or split the work into several runs with a batch.';

/** Decides what to do about a failed request. It avoids `instanceof`, since the user may have another SDK copy. */
export function classifyApiError(
  error: unknown,
  { threading, hasContainer, paused, connected, attempt }: FailedRequest,
): ApiErrorAction {
  const { status: http, type, errorCode, apiMessage, headers }: Partial<APIError> = Object(error);
  const message = apiMessage ?? messageOf(error);
  const status = http ?? STATUS_OF_TYPE[type ?? ''];
  const code = errorCode ?? '';
  const fail = (reason: string) => ({ kind: 'fail', reason }) as const;

  if (error instanceof ServiceError) return { kind: 'retry', reason: message, unprocessed: true };
  if (status === undefined) {
    // If the SDK tried to send the request, its error has a `status` field, though the value may be undefined.
    if (connected || 'status' in Object(error)) {
      const reason = `The connection to the API failed (${rootCauseMessage(error)})`;
      return { kind: 'retry', reason, unprocessed: false };
    }
    return fail(`The request could not be made (${message}). Check ANTHROPIC_API_KEY on the worker.`);
  }
  const summary = `${status}: ${message}`;

  if (status === 402 || code.endsWith('spend_limit_reached') || message.startsWith('You have reached your specified')) {
    return fail(`The account has reached a spend limit (${summary}). Raise it, and retry.`);
  }
  if (status === 401 || status === 403) {
    return fail(`The API refused the credentials (${summary}). Check ANTHROPIC_API_KEY on the worker, and retry.`);
  }
  const contextFull = status === 400 && /prompt is too long|context (limit|window)/i.test(message);
  if (status === 413 || TOO_LARGE_CODES.includes(code) || contextFull) {
    return fail(`The conversation has outgrown the request limit or context window (${summary}). ${SHORTEN_HINT}`);
  }
  if (threading === 'continue' && THREAD_LOST_CODES.includes(code)) return { kind: 'resend', threading: 'create' };
  if (threading !== 'none' && (status === 400 || code.startsWith('thread_'))) {
    return { kind: 'resend', threading: 'none' };
  }

  const deadContainer =
    status === 404 ||
    (status === 500 && attempt >= DEAD_CONTAINER_ATTEMPTS) ||
    (status === 400 && /container.*(expired|not found)/i.test(message));
  if (hasContainer && deadContainer) return { kind: 'recover', reason: `the container was gone (${summary})` };
  // A 400 here can mean that a pause's results were sent twice, by a worker that crashed or was presumed dead.
  if (status === 400 && paused) return { kind: 'recover', reason: `the API refused a pause's results (${summary})` };

  if ([408, 409, 429].includes(status) || status >= 500) {
    const afterMs = parseRetryAfter(headers) ?? (status === 429 ? 1000 : undefined);
    return { kind: 'retry', reason: `The API answered ${summary}`, afterMs, unprocessed: http === 429 || http === 529 };
  }
  return fail(`The API refused the request (${summary}).`);
}

/** The SDK's own message is only "Connection error." The address and the reason are in its innermost cause. */
function rootCauseMessage(error: unknown): string {
  const { cause } = Object(error);
  return cause ? rootCauseMessage(cause) : messageOf(error);
}

function parseRetryAfter(headers: Headers | undefined): number | undefined {
  const [ms, after] = [headers?.get('retry-after-ms'), headers?.get('retry-after')];
  const delays = [Number(ms), Number(after) * 1000, Date.parse(after ?? '') - Date.parse(headers?.get('date') ?? '')];
  return delays.find((delay) => delay > 0 && Number.isFinite(delay));
}
