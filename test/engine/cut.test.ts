import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCut } from '../../src/engine/cut.js';
import { buildMessages } from '../../src/engine/transcript.js';
import { buildTurns } from '../../src/journal/turns.js';

const thinking = { type: 'thinking' };
const text = { type: 'text', text: 'Words.' };
const cell = (id) => ({ type: 'server_tool_use', name: 'code_execution', id, input: { code: `code of ${id}` } });
const result = (id) => ({ type: 'code_execution_tool_result', tool_use_id: id });
const call = (id, from?) => ({ type: 'tool_use', name: 'pay', id, caller: from && { tool_id: from } });
const localCell = (id) => ({ type: 'tool_use', name: 'run_python', id, input: { code: `code of ${id}` } });
const search = (id) => ({ type: 'server_tool_use', name: 'web_search', id });

const note = (cut?) => ({ kind: 'message', content: [text], cut });
const response = (content, halted?) => ({ kind: 'response', message: { content }, halted });
/** The prompt is entry 1. An array is a response's content. */
const log = (...bodies) =>
  [note(), ...bodies].map((body, index) => ({ n: index + 1, body: Array.isArray(body) ? response(body) : body }));

test.each([
  ['a finished cell', [[cell('a'), result('a'), text]], undefined, []],
  ['a direct call', [[text, call('x')]], undefined, []],
  ['a paused cell', [[text, cell('a'), call('x', 'a')], [call('y', 'a')]], [2, 1], ['a']],
  ['thinking just before the cell', [[thinking, { type: 'redacted_thinking' }, cell('a')]], [2, 0], ['a']],
  ['thinking, and words before the cell', [[thinking, text, cell('a')]], [2, 2], ['a']],
  [
    'a finished cell and a new one',
    [
      [cell('a'), call('x', 'a')],
      [result('a'), thinking, cell('b')],
    ],
    [3, 1],
    ['b'],
  ],
  ['a result that comes after the lost cell began', [[search('s'), cell('a'), result('s')]], [2, 0], ['a']],
  ['a call that was never run', [response([text, call('x')], true)], [2, 1], []],
  ['an open local cell', [[localCell('a'), localCell('b')], { kind: 'cell', cell: 'a' }], [2, 1], ['b']],
  ['an earlier cut', [[cell('a')], note({ entry: 2, block: 0 }), [text, cell('b')]], [4, 1], ['b']],
  [
    'a cell to redo',
    [
      [cell('a'), result('a'), cell('redo')],
      [result('redo'), cell('c'), result('c')],
    ],
    [2, 2],
    ['redo', 'c'],
  ],
])('where to cut a transcript that has %s', (_, bodies, at, ids) => {
  expect(findCut(log(...bodies), (id) => id === 'redo')).toEqual({
    cut: at && { entry: at[0], block: at[1] },
    cells: ids.map((id) => ({ id, code: `code of ${id}` })),
  });
});

/** A journal in which each turn has some text and a cell with some pauses. It ends after any of the responses. */
const anyLog = fc
  .tuple(fc.array(fc.tuple(fc.array(fc.constantFrom(thinking, text)), fc.nat(2)), { minLength: 1 }), fc.nat())
  .map(([turns, length]) => {
    const responses = [[]];
    for (const [turn, [words, pauses]] of turns.entries()) {
      responses.at(-1).push(...words, cell(`c${turn}`));
      for (let pause = 0; pause < pauses; pause++) {
        responses.at(-1).push(call(`c${turn}.${pause}`, `c${turn}`));
        responses.push([]);
      }
      responses.at(-1).push(result(`c${turn}`));
    }
    return log(...responses.slice(0, 1 + (length % responses.length)));
  });

test('a cut leaves an unchanged prefix that the API would accept, and names every cell that it drops', () => {
  const blocksOf = (entries) =>
    buildTurns(entries).flatMap(({ role, content }) => (role === 'assistant' ? content : []));
  const idsOf = (blocks, type) =>
    blocks.flatMap((block) => (block.type === type ? (block.id ?? block.tool_use_id) : []));

  fc.assert(
    fc.property(anyLog, fc.nat(12), (entries, redo) => {
      const { cut, cells } = findCut(entries, (id) => id === `c${redo}`);
      const rewound = [...entries, { n: entries.length + 1, body: note(cut) }];
      const [all, kept] = [blocksOf(entries), blocksOf(rewound)];
      const keptCells = idsOf(kept, 'server_tool_use');

      expect(kept).toEqual(all.slice(0, kept.length));
      expect(idsOf(kept, 'code_execution_tool_result')).toEqual(keptCells);
      expect([...keptCells, ...cells.map(({ id }) => id)]).toEqual(idsOf(all, 'server_tool_use'));
      expect(keptCells).not.toContain(`c${redo}`);
      expect(cells.length <= 1 || cells[0].id === `c${redo}`).toBe(true);
      for (const { content } of buildMessages(rewound, [])) expect(content.at(-1)).not.toBe(thinking);
      expect(findCut(rewound)).toEqual({ cut: undefined, cells: [] });
    }),
    { seed: 3 },
  );
});
