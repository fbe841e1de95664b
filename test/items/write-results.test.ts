import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { checkResultsPath, writeResults } from '../../src/items/index.js';
import { createTempFolder } from './item-files.js';

const rows = [
  { input: { id: '007' }, id: 'b-1', status: 'failed', output: null, error: 'No "such",\nsupplier' },
  { input: { id: '£\u2028' }, id: 'b-2', status: 'completed', output: { net: -4.5, tags: ['a'] }, error: null },
];

async function writeAndRead(name, resultRows) {
  const folder = createTempFolder();
  await writeResults(join(folder, name), resultRows);
  expect(readdirSync(folder)).toEqual([name]);
  return readFileSync(join(folder, name), 'utf8');
}

test('JSON Lines has one object per row, in order', async () => {
  expect(await writeAndRead('out.jsonl', rows)).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
});

test('CSV has a column for every field, even one that only a later row has', async () => {
  expect(parse(await writeAndRead('out.csv', rows), { bom: true })).toEqual([
    ['input.id', 'id', 'status', 'output.net', 'output.tags', 'error'],
    ['007', 'b-1', 'failed', '', '', 'No "such",\nsupplier'],
    ['£\u2028', 'b-2', 'completed', '-4.5', '["a"]', ''],
  ]);
});

test('a cell that looks like a formula stays text, and a negative number stays a number', async () => {
  const formulas = ['=1+1', '+1', '-1+2', '@SUM(A1)', ' =1', '\t1', '=1\n+2'];
  const resultRows = [...formulas, -5, '-5.10'].map((output) => ({ ...rows[0], output }));
  const records = parse(await writeAndRead('out.csv', resultRows), { bom: true, columns: true });
  expect(records.map(({ output }) => output)).toEqual([...formulas.map((text) => `'${text}`), '-5', '-5.10']);
});

test.each([
  ['plain text', 'plain text'],
  ['a;=1', '"a;=1"'],
  ['a\tb', '"a\tb"'],
  ['a\rb', '"a\rb"'],
  [' a', '" a"'],
  ['a ', '"a "'],
  ['5" pipe', '"5"" pipe"'],
  ['="a"', `"'=""a"""`],
])('the CSV cell %j is written as %j', async (error, cell) => {
  const text = await writeAndRead('out.csv', [{ id: 'a', status: 'failed', error }]);
  expect(text).toBe(`\uFEFFid,status,error\r\na,failed,${cell}\r\n`);
});

test.each(['out.csv', 'out.jsonl'])('%s is replaced atomically, and keeps its permissions', async (name) => {
  const folder = createTempFolder();
  const file = join(folder, name);
  writeFileSync(file, 'earlier', { mode: 0o600 });
  async function* failingRows() {
    yield* rows;
    throw new Error('connection lost');
  }
  await expect(writeResults(file, failingRows())).rejects.toThrow('connection lost');
  expect(readdirSync(folder)).toEqual([name]);
  expect(readFileSync(file, 'utf8')).toBe('earlier');

  await writeResults(file, rows);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('an unknown extension or a missing folder is rejected', () => {
  const folder = createTempFolder();
  expect(() => checkResultsPath(join(folder, 'out.xlsx'))).toThrow('must end in .csv or .jsonl');
  expect(() => checkResultsPath(join(folder, 'missing', 'out.csv'))).toThrow('must exist');
});
