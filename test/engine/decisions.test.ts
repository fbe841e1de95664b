import { APIConnectionError, APIError } from '@anthropic-ai/sdk';
import { describe, expect, test } from 'vitest';
import { nextStep } from '../../src/engine/next-step.js';
import { INITIAL_POSITION } from '../../src/journal/entry.js';
import { classifyApiError } from '../../src/model/api-errors.js';
import { timeToAnswer } from '../../src/model/deadline.js';
import { readResponse } from '../../src/model/response.js';

describe('a failure of the API has one meaning', () => {
  const usual = { threading: 'none', hasContainer: false, paused: false, connected: false, attempt: 1 };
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
    ...[408, 409, 500, 502, 503].map((status) => [`a ${status}`, http(status), {}, retry({ unread: false })]),
    ['a 529', http(529), paused, retry({ unread: true, afterMs: undefined })],
    ['a bare 429', http(429), {}, retry({ unread: true, afterMs: 1000 })],
    ['a delay in seconds', http(429, { headers: { 'retry-after': '90' } }), {}, retry({ afterMs: 90_000 })],
    ['a delay in ms', http(429, { headers: { 'retry-after-ms': '5', 'retry-after': '1' } }), {}, retry({ afterMs: 5 })],
    ['a date', http(503, { headers: { 'retry-after': date(7), date: date(0) } }), {}, retry({ afterMs: 7000 })],
    ['a delay without end', http(503, { headers: { 'retry-after': '1e999' } }), {}, retry({ afterMs: undefined })],
    ['no connection', refused, {}, retry({ reason: expect.stringContaining('ECONNREFUSED'), unread: false })],
    ['a cut stream', new TypeError('terminated'), { connected: true }, retry()],
    ['overload in mid-stream', inStream('overloaded_error'), paused, retry({ unread: false })],
    ['a new error in mid-stream', inStream('novel_error'), paused, retry()],
    ['no key', new Error('Could not resolve authentication method.'), {}, fail(/ANTHROPIC_API_KEY/)],
    ['a 401', http(401), threaded, fail(/ANTHROPIC_API_KEY/)],
    ['a 402', http(402), {}, fail(/spend limit/)],
    ['an enforced limit', http(429, { code: 'enforced_spend_limit_reached' }), {}, fail(/spend limit/)],
    ['a contract limit', http(429, { code: 'contract_spend_limit_reached' }), {}, fail(/spend limit/)],
    ['an own limit', http(400, { message: 'You have reached your specified limit' }), threaded, fail(/spend limit/)],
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
  ])('%s', ([, error, circumstances, meaning]) => {
    expect(classifyApiError(error, { ...usual, ...circumstances })).toMatchObject(meaning);
  });
});

describe("a pause's deadline is the earlier of the window and the container's expiry, less the margin", () => {
  // Far from the local clock, which must play no part.
  const date = 'Sat, 01 Jan 2000 00:00:00 GMT';
  test.for([
    ['a late expiry', { expiresAt: '2000-01-01T00:05:00Z' }, 210],
    ['an early expiry', { expiresAt: '2000-01-01T00:01:40Z' }, 70],
    ['a long stream', { expiresAt: '2000-01-01T00:05:00Z', streamedMs: 100_000 }, 170],
    ['an expiry in the past', { expiresAt: '2000-01-01T00:00:00Z' }, -30],
    ['no container', {}, 210],
    ['no Date header', { expiresAt: '2000-01-01T00:01:40Z', date: null }, 210],
  ])('%s', ([, timing, seconds]) => {
    expect(timeToAnswer({ callWindow: 240_000, margin: 30_000, date, streamedMs: 0, ...timing })).toBe(seconds * 1000);
  });
});

describe('a response is read', () => {
  const text = (words) => ({ type: 'text', text: words });
  const cell = (id) => ({ type: 'server_tool_use', id, name: 'code_execution', input: { code: '' } });
  const result = (id, content = {}) => ({ type: 'code_execution_tool_result', tool_use_id: id, content });
  const call = (n, tool_id, type = 'code_execution_20260120') => ({
    type: 'tool_use',
    id: `use_${n}`,
    name: 'double',
    input: { n },
    caller: tool_id ? { type, tool_id } : undefined,
  });
  const read = (content, { stop = 'tool_use', position = INITIAL_POSITION, resent = false } = {}) =>
    readResponse({ content, stop_reason: stop, usage: { output_tokens: 0 } }, position, {
      entry: 2,
      local: false,
      resent,
    });
  const paused = {
    ...INITIAL_POSITION,
    ...read([cell('a'), call(1, 'a'), call(2, 'a')]).changes,
    container: 'kept',
    text: 'Said.',
  };
  const later = (content, more?) => read(content, { position: paused, ...more });

  test.for([
    ['an older caller type', read([cell('a'), call(1, 'a', 'code_execution_20250825')]), { calls: [{ cell: 'a' }] }],
    ['no caller as direct', read([call(1, null)]), { calls: [{ cell: null }] }],
    ['a later pause as no turn', later([call(3, 'a')]), { changes: { rounds: 2, turns: 1, text: 'Said.' } }],
    [
      'a result, a new cell and its calls',
      later([result('a'), text('Next.'), cell('b'), call(3, 'b')]),
      { calls: [{ cell: 'b' }], changes: { turns: 2, cells: [{ id: 'b' }] } },
    ],
    [
      'an end with no container',
      later([result('a')], { stop: 'end_turn' }),
      { changes: { container: 'kept', cells: [], over: { error: null } } },
    ],
    [
      'an end that leaves its cell unfinished',
      later([text('Done.')], { stop: 'end_turn' }),
      { changes: { over: { error: expect.stringMatching(/unfinished/) } } },
    ],
    [
      'last words without those before a cell',
      read([text('Looking.'), cell('a'), result('a'), text('It is '), text('4.')], { stop: 'end_turn' }),
      { changes: { text: 'It is 4.' } },
    ],
    ['calls at an end as halted', read([call(1, null)], { stop: 'end_turn' }), { halted: true, calls: [] }],
    ['an unavailable cell as lost', later([result('a', { error_code: 'unavailable' })]), { kind: 'lost' }],
    [
      'a timed-out call as lost',
      later([result('a', { stderr: "TimeoutError: Calling tool ['x'] timed out (no response after 270s)." })]),
      { kind: 'lost' },
    ],
    ['the first pause again as a loop', later([call(2, 'a'), call(1, 'a')]), { kind: 'read' }],
    ['the first pause after a resend as lost', later([call(2, 'a'), call(1, 'a')], { resent: true }), { kind: 'lost' }],
    ['a new pause after a resend', later([call(3, 'a')], { resent: true }), { kind: 'read' }],
  ])('%s', ([, reading, expected]) => {
    expect(reading).toMatchObject(expected);
  });
});

describe("a run's next move follows from where it stands", () => {
  const usual = {
    status: 'running',
    stop: null,
    plan: { execution: 'hosted', contracts: {} },
    settings: { limits: { costUsd: 1, calls: 10, turns: 5, duration: 60_000 } },
    n: 2,
    retries: 0,
    openCalls: [],
    waitingCalls: 0,
    msLeft: null,
    costUsd: 0,
    batchLimitReached: null,
    backoffMs: { replies: null, others: null },
  };
  const over = { over: { error: null } };
  const cells = { cells: [{ id: 'a', entry: 2 }] };
  const openCalls = [[1, 'double']];
  const wantsOutput = { plan: { execution: 'hosted', contracts: { submit_result: '' } } };
  const failed = (words) => ({ kind: 'end', stop: { status: 'failed', error: expect.stringMatching(words) } });

  test.for([
    ['ended', { status: 'failed' }, {}, { kind: 'ended', status: 'failed' }],
    ['cancelled', { stop: { status: 'cancelled' }, openCalls }, {}, { kind: 'end', stop: { status: 'cancelled' } }],
    ['new', { plan: null }, {}, { kind: 'begin' }],
    ['begun', { n: 0 }, {}, { kind: 'open' }],
    ['prompted', {}, {}, { kind: 'round' }],
    ['finished, though over budget', { costUsd: 2 }, over, { kind: 'end', stop: null }],
    ['finished with no answer', wantsOutput, over, { kind: 'remind' }],
    ['finished with an answer', { ...wantsOutput, submitted: true }, over, { kind: 'end', stop: null }],
    ['reminded in vain', wantsOutput, { ...over, reminded: true }, failed(/reminder/)],
    ['retried', { retries: 1 }, over, { kind: 'resume' }],
    ['with open calls past the deadline', { openCalls, msLeft: -9000 }, cells, { kind: 'pause' }],
    ['with calls for a person', { waitingCalls: 1 }, cells, { kind: 'wait' }],
    ['with a local cell', { plan: { execution: 'local', contracts: {} } }, cells, { kind: 'cell' }],
    ['a little late', { msLeft: -999 }, cells, { kind: 'round' }],
    ['too late', { msLeft: -1001 }, cells, { kind: 'recover' }],
    ['held back', { backoffMs: { replies: -1, others: 7 } }, {}, { kind: 'hold', ms: 7 }],
    ['held back, but for replies', { backoffMs: { replies: -1, others: 7 } }, cells, { kind: 'round' }],
    ['out of time', { overtime: true, openCalls }, {}, failed(/limits.duration/)],
    ['at its last call', { openCalls }, { calls: 10 }, { kind: 'pause' }],
    ['out of calls', { openCalls }, { calls: 11 }, failed(/limits.calls/)],
    ['out of turns', {}, { turns: 5 }, failed(/limits.turns/)],
    ['out of money', { costUsd: 1 }, {}, failed(/limits.costUsd/)],
    ['at an unknown price, with a limit', { costUsd: null }, {}, failed(/price was unknown/)],
    ['at an unknown price, with none', { costUsd: null, settings: { limits: {} } }, {}, { kind: 'round' }],
  ])('%s', ([, standing, position, move]) => {
    expect(nextStep({ ...usual, ...standing, position: { ...INITIAL_POSITION, ...position } }, 1000)).toMatchObject(
      move,
    );
  });
});
