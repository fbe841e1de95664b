import { defineConfig, fromRunnableTool } from 'durable-ptc';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { normalizeKey } from '../../src/definitions/effect-key.js';
import { payTool } from '../support/bank.js';
import { jobWith } from '../support/harness.js';

describe('two keys', () => {
  test.each([
    ['INV-7', 'inv-7 '],
    ['INV-007', 'Inv7'],
    ['1001', '1001.0'],
    ['ＩＮＶ－７', 'inv_7'],
    ['Acme Ltd.', 'ACMELTD'],
    ['Straße 1', 'STRASSE-1'],
    ['Jos\u00e9', 'JOSE\u0301'],
  ])('are spellings of each other: %s and %s', (one, other) => expect(normalizeKey(one)).toBe(normalizeKey(other)));

  test.each([
    ['INV-1-23', 'INV-12-3'],
    ['INV-10', 'INV-1'],
    ['INV-0', 'INV'],
    ['INV-١', 'INV-٢'],
    ['請求書-1', '領収書-1'],
    ['+', '-'],
  ])('are different: %s and %s', (one, other) => expect(normalizeKey(one)).not.toBe(normalizeKey(other)));

  const id = fc.tuple(fc.constantFrom('inv', 'po', 'é'), fc.array(fc.nat(30), { minLength: 1, maxLength: 3 }));
  const style = fc.record({ upper: fc.boolean(), width: fc.nat(4), gap: fc.constantFrom('-', ' ', '_', ' / ', '.') });
  const spell = ([word, numbers], { upper, width, gap }) =>
    [upper ? word.toUpperCase() : word, ...numbers.map((n) => String(n).padStart(width, '0')), ''].join(gap);

  test('are the same exactly if their words and numbers are, however they are spelt', () => {
    const property = fc.property(id, id, style, style, (one, other, a, b) => {
      expect(normalizeKey(spell(one, a))).toBe(normalizeKey(spell(one, b)));
      expect(normalizeKey(spell(one, a)) === normalizeKey(spell(other, b))).toBe(String(one) === String(other));
    });
    fc.assert(property, { seed: 11, numRuns: 2000 });
  });
});

describe('a config', () => {
  const configWith = (...tools) =>
    defineConfig({ jobs: tools.map((tool, index) => jobWith({ name: `job${index}`, tools: [tool] })) });
  const refund = (fields = {}) => payTool('refund', 'once', fields);

  test('is refused if two different write tools have one name and no scope', () => {
    expect(() => configWith(refund(), refund(), refund())).toThrow(/"job0" and "job1" .* "refund".* `scope`/);
  });

  test('is refused if they only share a `run` function', () => {
    const run = () => ({ receipt: '' });
    expect(() => configWith(refund({ run }), refund({ run }))).toThrow('different write tools named "refund"');
  });

  test('is refused if any job still has a former name', () => {
    const renamed = payTool('repay', 'once', { formerNames: ['refund'] });
    expect(() => configWith(renamed, refund())).toThrow('former name "refund", which job "job1" still uses');
  });

  test('may share one tool between jobs, or keep tools apart by scope', () => {
    const shared = refund();
    expect(() => configWith(shared, shared, { ...shared, approval: true })).not.toThrow();
    expect(() => configWith(refund({ scope: 'uk' }), refund({ scope: 'de' }), refund())).not.toThrow();
  });

  test('may adopt a tool twice if it has no key', () => {
    const mail = { name: 'mail', input_schema: { type: 'object' }, parse: (input) => input, run: () => 'sent' };
    expect(() => configWith(fromRunnableTool(mail), fromRunnableTool(mail))).not.toThrow();
  });

  test('is refused if a note is not an input field', () => {
    expect(() => refund({ notes: ['reason'] })).toThrow('"reason" in its notes');
  });
});
