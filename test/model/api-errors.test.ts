import { APIConnectionError, APIError } from '@anthropic-ai/sdk';
import { describe, expect, test } from 'vitest';
import { classifyApiError } from '../../src/model/api-errors.js';

describe('an API error leads to a retry, a resend, a recovery or a failure', () => {
  const defaults = { threading: 'none', hasContainer: false, paused: false, connected: false, attempt: 1 };
  const body = (message, type, error_code?) => ({ type: 'error', error: { type, message, details: { error_code } } });
  const http = (status, { message = 'No.', code, headers }: any = {}) =>
    APIError.generate(status, body(message, 'error', code), undefined, new Headers(headers));
  const inStream = (type) => new APIError(undefined, body('No.', type), undefined, new Headers(), type);
  const refused = new APIConnectionError({ cause: new Error('fetch failed', { cause: new Error('ECONNREFUSED') }) });
  const retry = (more?) => ({ kind: 'retry', ...more });
  const fail = (words) => ({ kind: 'fail', reason: expect.stringMatching(words) });
  const resend = (threading) => ({ kind: 'resend', threading });
  const recover = { kind: 'recover' };
  const paused = { hasContainer: true };
  const threaded = { threading: 'continue', hasContainer: true };
  const date = (seconds) => new Date(seconds * 1000).toUTCString();

  test.for([
    ...[408, 409, 500, 502, 503].map((status) => [`a ${status}`, http(status), {}, retry({ unprocessed: false })]),
    ['a 529', http(529), paused, retry({ unprocessed: true, afterMs: undefined })],
    ['a bare 429', http(429), {}, retry({ unprocessed: true, afterMs: 1000 })],
    ['a delay in seconds', http(429, { headers: { 'retry-after': '90' } }), {}, retry({ afterMs: 90_000 })],
    ['a delay in ms', http(429, { headers: { 'retry-after-ms': '5', 'retry-after': '1' } }), {}, retry({ afterMs: 5 })],
    ['a date', http(503, { headers: { 'retry-after': date(7), date: date(0) } }), {}, retry({ afterMs: 7000 })],
    ['an infinite delay', http(503, { headers: { 'retry-after': '1e999' } }), {}, retry({ afterMs: undefined })],
    ['no connection', refused, {}, retry({ reason: expect.stringContaining('ECONNREFUSED'), unprocessed: false })],
    ['a broken stream', new TypeError('terminated'), { connected: true }, retry()],
    ['overload in mid-stream', inStream('overloaded_error'), paused, retry({ unprocessed: false })],
    ['a new error in mid-stream', inStream('novel_error'), paused, retry()],
    ['no key', new Error('Could not resolve authentication method.'), {}, fail(/ANTHROPIC_API_KEY/)],
    ['a 401', http(401), threaded, fail(/ANTHROPIC_API_KEY/)],
    ['a 402', http(402), {}, fail(/spend limit/)],
    ['an enforced limit', http(429, { code: 'enforced_spend_limit_reached' }), {}, fail(/spend limit/)],
    ['a contract limit', http(429, { code: 'contract_spend_limit_reached' }), {}, fail(/spend limit/)],
    [
      'a limit that the user set',
      http(400, { message: 'You have reached your specified limit' }),
      threaded,
      fail(/spend limit/),
    ],
    ['a 413', http(413), threaded, fail(/outgrown/)],
    ['a long prompt', http(400, { message: 'prompt is too long' }), threaded, fail(/outgrown/)],
    ['a plain 400', http(400, { message: 'Wrong.' }), paused, fail(/400: Wrong/)],
    ['a 404 with no container', http(404, { message: 'model: nope' }), {}, fail(/model: nope/)],
    ['a lost thread', http(404, { code: 'thread_not_found' }), threaded, resend('create')],
    ['a busy thread', http(409, { code: 'thread_continue_in_flight' }), threaded, resend('create')],
    ['a new thread that is lost', http(404, { code: 'thread_not_found' }), { threading: 'create' }, resend('none')],
    ['no threads', http(400, { code: 'thread_unsupported_request' }), threaded, resend('none')],
    ['a threaded 400', http(400), threaded, resend('none')],
    ['a container gone in mid-stream', inStream('not_found_error'), threaded, recover],
    ['a container gone', http(404), threaded, recover],
    ['a first bare 500', http(500), paused, retry()],
    ['a third bare 500', http(500), { ...paused, attempt: 3 }, recover],
    ['a 400 for a reply to a paused cell', http(400), { ...paused, paused: true }, recover],
  ])('%s', ([, error, request, action]) => {
    expect(classifyApiError(error, { ...defaults, ...request })).toMatchObject(action);
  });
});
