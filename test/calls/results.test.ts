import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { resultOutcome } from '../../src/calls/outcome.js';
import { buildPlan } from '../../src/model/plan.js';
import { jobWith } from '../support/harness.js';

const tool = (output?) => ({
  name: 'look',
  description: 'Looks.',
  input: z.object({}),
  output,
  effect: 'read',
  run() {},
});
const circle: any = {};
circle.self = circle;

test.for([
  ['a string as it is', '{"b": 1,  "a": 9007199254740993}', '{"b": 1,  "a": 9007199254740993}'],
  ['a bigint with all its digits', { n: 2n ** 64n + 1n }, '{"n":18446744073709551617}'],
  ['keys in their order', { b: 1, a: 2 }, '{"b":1,"a":2}'],
  ['a date as ISO 8601', [new Date(0)], '["1970-01-01T00:00:00.000Z"]'],
  ['nothing as null', undefined, 'null'],
])('a result is sent whole: %s', async ([, value, result]) => {
  expect(await resultOutcome(tool(), value)).toEqual({ state: 'succeeded', result });
});

test('any JSON value is sent as JSON.stringify has it', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.jsonValue({ stringUnit: 'binary' })), async (value) => {
      expect((await resultOutcome(tool(), value)).result).toBe(JSON.stringify(value));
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
  ['a circle', circle],
])('a result that JSON would spoil fails the call: %s', async ([, value]) => {
  expect(await resultOutcome(tool(), value)).toMatchObject({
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
])("a tool's description says how its output arrives: %#", async ([output, words]) => {
  const { tools } = await buildPlan(jobWith({ tools: [tool(output)] }));
  expect(tools[1].description).toMatch(words);
});
