import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { checkResultsPath, writeResults } from '../../src/items/index.js';
import { scratchFolder } from './files.js';

const rows = [
  { input: { id: '007' }, id: 'b-1', status: 'failed', output: null, error: 'No "such",\nsupplier' },
  { input: { id: '£\u2028' }, id: 'b-2', status: 'completed', output: { net: -4.5, tags: ['a'] }, error: null },
];

async function written(name, given) {
  const folder = scratchFolder();
  await writeResults(join(folder, name), given);
  expect(readdirSync(folder)).toEqual([name]);
  return readFileSync(join(folder, name), 'utf8');
}

test('JSON Lines has one object a row, in order', async () => {
  expect(await written('out.jsonl', rows)).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
});

test('CSV has a column for every field, even one that only a later row has', async () => {
  expect(parse(await written('out.csv', rows), { bom: true })).toEqual([
    ['input.id', 'id', 'status', 'output.net', 'output.tags', 'error'],
    ['007', 'b-1', 'failed', '', '', 'No "such",\nsupplier'],
    ['£\u2028', 'b-2', 'completed', '-4.5', '["a"]', ''],
  ]);
});

test('a cell that looks like a formula stays text, and a negative number stays a number', async () => {
  const formulas = ['=1+1', '+1', '-1+2', '@SUM(A1)', ' =1', '\t1', '=1\n+2'];
  const given = [...formulas, -5, '-5.10'].map((output) => ({ ...rows[0], output }));
  const records = parse(await written('out.csv', given), { bom: true, columns: true });
  expect(records.map(({ output }) => output)).toEqual([...formulas.map((text) => `'${text}`), '-5', '-5.10']);
});

test.each(['out.csv', 'out.jsonl'])('%s is replaced whole or not at all, and stays private', async (name) => {
  const folder = scratchFolder();
  const file = join(folder, name);
  writeFileSync(file, 'earlier', { mode: 0o600 });
  async function* failing() {
    yield* rows;
    throw new Error('connection lost');
  }
  await expect(writeResults(file, failing())).rejects.toThrow('connection lost');
  expect(readdirSync(folder)).toEqual([name]);
  expect(readFileSync(file, 'utf8')).toBe('earlier');

  await writeResults(file, rows);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('an unknown ending or a missing folder is refused', () => {
  const folder = scratchFolder();
  expect(() => checkResultsPath(join(folder, 'out.xlsx'))).toThrow('must end in .csv or .jsonl');
  expect(() => checkResultsPath(join(folder, 'missing', 'out.csv'))).toThrow('must exist');
});
