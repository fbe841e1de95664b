import { describe, expect, test } from 'vitest';
import { INITIAL_POSITION } from '../../src/journal/entry.js';
import { parseResponse } from '../../src/model/response.js';

describe('a response is parsed', () => {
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
    parseResponse({ content, stop_reason: stop, usage: { output_tokens: 0 } }, position, {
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
      'the final text, without the text before a cell',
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
