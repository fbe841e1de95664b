import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { resultOutcome } from '../../src/calls/outcome.js';
import { buildPlan } from '../../src/model/plan.js';
import { jobWith } from '../support/harness.js';

const toolWithOutput = (output?) => ({
  name: 'look',
  description: 'Looks.',
  input: z.object({}),
  output,
  effect: 'read',
  run() {},
});
const circular: any = {};
circular.self = circular;

test.for([
  ['a string, unchanged', '{"b": 1,  "a": 9007199254740993}', '{"b": 1,  "a": 9007199254740993}'],
  ['a bigint with all its digits', { n: 2n ** 64n + 1n }, '{"n":18446744073709551617}'],
  ['keys in their original order', { b: 1, a: 2 }, '{"b":1,"a":2}'],
  ['a date as ISO 8601', [new Date(0)], '["1970-01-01T00:00:00.000Z"]'],
  ['undefined as null', undefined, 'null'],
])('a result is sent without loss: %s', async ([, value, result]) => {
  expect(await resultOutcome(toolWithOutput(), value)).toEqual({ state: 'succeeded', result });
});

test('any JSON value is sent exactly as JSON.stringify writes it', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.jsonValue({ stringUnit: 'binary' })), async (value) => {
      expect((await resultOutcome(toolWithOutput(), value)).result).toBe(JSON.stringify(value));
    }),
    { seed: 1 },
  ));

test.for([
  ['NaN', { total: Number.NaN }],
  ['a Map', { rows: new Map([['a', 1]]) }],
  ['a Set', new Set([1])],
  ['promises that were not awaited', [Promise.resolve(1)]],
  ['a generator', (function* () {})()],
  ['an Error', new Error('secret')],
  ['an invalid date', { at: new Date('never') }],
  ['a circular reference', circular],
])('a result that JSON cannot represent fails the call: %s', async ([, value]) => {
  expect(await resultOutcome(toolWithOutput(), value)).toMatchObject({
    state: 'failed',
    result: 'Error: look returned a result that JSON cannot hold.',
  });
});

test.for([
  [z.array(z.object({ id: z.string() })), /JSON text \(use json.loads\) with this schema: \{"type":"array".*"id"/],
  [z.string(), /Returns plain text/],
  [z.date(), /Returns JSON text/],
  [z.string().nullable(), /a string as plain text, and anything else as JSON/],
  [z.union([z.string(), z.object({})]), /a string as plain text, and anything else as JSON/],
])("a tool's description tells Claude the format of its output: %#", async ([output, expected]) => {
  const { tools } = await buildPlan(jobWith({ tools: [toolWithOutput(output)] }));
  expect(tools[1].description).toMatch(expected);
});
