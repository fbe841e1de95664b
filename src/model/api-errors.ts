import type { APIError } from '@anthropic-ai/sdk';
import { messageOf, ServiceError } from '../base/errors.js';

export type Threading = 'continue' | 'create' | 'none';

export interface Circumstances {
  threading: Threading;
  hasContainer: boolean;
  /** Whether the request is a reply to a paused cell. */
  paused: boolean;
  /** Whether the response had begun. */
  connected: boolean;
  attempt: number;
}

export type Meaning =
  /** `afterMs` is a delay that the whole fleet keeps. `unread` says that the API did not act on the request. */
  | { kind: 'retry'; reason: string; afterMs?: number; unread: boolean }
  | { kind: 'resend'; threading: Threading }
  | { kind: 'recover'; reason: string }
  | { kind: 'fail'; reason: string };

const LOST_THREAD = [
  'thread_not_found',
  'thread_already_continued',
  'thread_continue_in_flight',
  'thread_fingerprint_mismatch',
];
const TOO_BIG = ['request_json_values_limit_exceeded', 'request_body_too_large_after_decoding'];
/** An error in mid-stream has a type and no status. */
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
/** A dead container has shown as a bare 500. After this many attempts, that is what we take one for. */
const SUSPECT_AFTER = 3;

export const TOO_LONG =
  'Have tools return less, have scripts print less, or split the work into several runs with a batch.';

/** Sorts every failure of a request. The error is read by its fields, since the user's client may be another copy. */
export function classifyApiError(
  error: unknown,
  { threading, hasContainer, paused, connected, attempt }: Circumstances,
): Meaning {
  const { status: http, type, errorCode, apiMessage, headers }: Partial<APIError> = Object(error);
  const message = apiMessage ?? messageOf(error);
  const status = http ?? STATUS_OF_TYPE[type ?? ''];
  const code = errorCode ?? '';

  if (error instanceof ServiceError) return { kind: 'retry', reason: message, unread: true };
  if (status === undefined) {
    // Each of the SDK's errors for a request that left has a `status` field, if only an undefined one.
    if (connected || 'status' in Object(error)) {
      return { kind: 'retry', reason: `The API was cut off or out of reach (${rootOf(error)})`, unread: false };
    }
    return {
      kind: 'fail',
      reason: `The request could not be made (${message}). Check ANTHROPIC_API_KEY on the worker.`,
    };
  }
  const said = `${status}: ${message}`;

  if (status === 402 || code.endsWith('spend_limit_reached') || message.startsWith('You have reached your specified')) {
    return { kind: 'fail', reason: `The account has reached a spend limit (${said}). Raise it, and retry.` };
  }
  if (status === 401 || status === 403) {
    return {
      kind: 'fail',
      reason: `The API refused the credentials (${said}). Check ANTHROPIC_API_KEY on the worker, and retry.`,
    };
  }
  if (
    status === 413 ||
    TOO_BIG.includes(code) ||
    (status === 400 && /prompt is too long|context (limit|window)/i.test(message))
  ) {
    return {
      kind: 'fail',
      reason: `The transcript has outgrown the request limit or the context (${said}). ${TOO_LONG}`,
    };
  }
  if (threading === 'continue' && LOST_THREAD.includes(code)) return { kind: 'resend', threading: 'create' };
  if (threading !== 'none' && (status === 400 || code.startsWith('thread_'))) {
    return { kind: 'resend', threading: 'none' };
  }

  const deadContainer =
    status === 404 ||
    (status === 500 && attempt >= SUSPECT_AFTER) ||
    (status === 400 && /container.*(expired|not found)/i.test(message));
  if (hasContainer && deadContainer) return { kind: 'recover', reason: `the container was gone (${said})` };
  // This reply, or the one before it, may have gone twice: from a worker that crashed, or one that was thought dead.
  if (status === 400 && paused)
    return { kind: 'recover', reason: `the paused cell would not take its reply (${said})` };

  if ([408, 409, 429].includes(status) || status >= 500) {
    const afterMs = statedDelay(headers) ?? (status === 429 ? 1000 : undefined);
    return { kind: 'retry', reason: `The API answered ${said}`, afterMs, unread: http === 429 || http === 529 };
  }
  return { kind: 'fail', reason: `The API refused the request (${said}).` };
}

/** The SDK says only "Connection error.", and the address and the reason are among its causes. */
function rootOf(error: unknown): string {
  const { cause } = Object(error);
  return cause ? rootOf(cause) : messageOf(error);
}

function statedDelay(headers: Headers | undefined): number | undefined {
  const [ms, after] = [headers?.get('retry-after-ms'), headers?.get('retry-after')];
  const delays = [Number(ms), Number(after) * 1000, Date.parse(after ?? '') - Date.parse(headers?.get('date') ?? '')];
  return delays.find((delay) => delay > 0 && Number.isFinite(delay));
}
