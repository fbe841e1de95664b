import { misbehave } from 'durable-ptc/testing';
import { expect, test } from 'vitest';
import { STATE_LOST } from '../../src/model/instructions.js';
import { createChat, testEmulator } from './chat.js';

const LOOP = [{ code: "for invoice in 'INV-1', 'INV-2':\n    print(invoice, end=',')" }];

async function answer(script, options, prompt = 'Go.') {
  const api = await testEmulator({ model: misbehave(script, options) });
  return (await createChat(api).send(prompt)).content.at(-1).text;
}

test.for([
  ['change_code', LOOP, 'Go.', 'INV-2,INV-1,'],
  ['respell_keys', LOOP, 'Go.', 'inv-1 ,inv-2 ,'],
  ['stop_early', LOOP, 'Go.', 'INV-1,'],
  ['skip_rerun', LOOP, STATE_LOST, 'All done.'],
  ['claim_success', [{ code: '1 / 0' }, ...LOOP], 'Go.', 'All done.'],
])('a model can be made to %s, and says that it did', async ([kind, script, prompt, expected]) => {
  const seen = [];
  const options = { seed: 1, rate: 1, kinds: [kind], onMisbehave: (each) => seen.push(each) };
  expect([await answer(script, options, prompt), seen]).toEqual([expected, [kind]]);
});

test('a model follows its script where it has no occasion to misbehave', async () => {
  expect(await answer(LOOP, { seed: 1, rate: 1, kinds: ['skip_rerun', 'claim_success'] })).toBe('INV-1,INV-2,');
});

test('the seed decides how a model misbehaves', async () => {
  const answers = () => Promise.all([1, 2, 3, 4].map((seed) => answer(LOOP, { seed, rate: 0.5 })));
  const first = await answers();
  expect(await answers()).toEqual(first);
  expect(new Set(first).size).toBeGreaterThan(1);
});

test('an unknown kind is refused, with a list of the kinds', () => {
  expect(() => misbehave(LOOP, { seed: 1, kinds: ['lie'] })).toThrow('skip_rerun');
});
