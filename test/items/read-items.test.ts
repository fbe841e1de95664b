import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readItems, UsageError } from 'durable-ptc';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { createTempFolder, readContent } from './item-files.js';

const Payment = z.object({ supplier: z.string(), invoiceId: z.string(), amount: z.number() });
const payments = [
  { supplier: 'Café, £ & Co', invoiceId: '007', amount: 1200.5 },
  { supplier: 'Acme', invoiceId: '8', amount: -3 },
];
const header = 'Supplier,Invoice ID,Amount\n';
const csv = `${header}"Café, £ & Co",007,1200.50\nAcme,8,-3\n`;

test.each([
  ['plain formatting', csv],
  ['a byte-order mark', `\uFEFF${csv}`],
  ['UTF-16', iconv.encode(csv, 'utf-16')],
  ['big-endian UTF-16', iconv.encode(csv, 'utf-16be', { addBOM: true })],
  ['Windows-1252', iconv.encode(csv, 'windows-1252')],
  ['mixed line endings', csv.replace('\n', '\r\n').replace('50\n', '50\r')],
  ['decomposed accents', csv.normalize('NFD')],
  ['empty rows', `\n${csv.replace('Acme', ',,\n  \nAcme')},,\n`],
  ['a title', `Payments; "May" 2024\nSupplier:,all\n\n${csv}`],
  ['a totals row', `${csv}Total,,"1,197.50"\n`],
  ['a wrapped heading', csv.replace('Invoice ID', '"Invoice\nID"')],
  ['semicolons', 'sep=;\nSUPPLIER;invoice_id;amount\nCafé, £ & Co;007;1.200,50\nAcme;8;-3'],
  [
    'tabs and other columns',
    'amount\t\tnote\tinvoiceId\tsupplier\n1200.5\tx\t5" pipe\t007\tCafé, £ & Co\n-3\t\t\t8\tAcme',
  ],
  [
    'semicolons and quoted headings full of commas',
    '"Supplier";"Invoice ID";"Amount";"a, b, c, d, e"\nCafé, £ & Co;007;1200,50;\nAcme;8;-3;',
  ],
  ['a title with an unclosed quote', `"Payments, May\n${csv}`],
  ['spaces after commas', 'Amount , Supplier, Invoice-ID\n1200.5, "Café, £ & Co", 007\n-3, Acme, 8'],
  ['a separator after each row', `${header}"Café, £ & Co",007,1200.50,\nAcme,8,-3,\n`],
])('a table with %s yields the same items', async (_, content) => {
  expect(await readContent(content, Payment)).toEqual(payments);
});

test.each([
  ['items.JSON', JSON.stringify(payments, null, 2)],
  ['items.jsonl', payments.map((payment) => JSON.stringify(payment)).join('\r\n\r\n')],
  ['items.json', JSON.stringify(payments).replaceAll('invoiceId', 'Invoice ID').replace('1200.5', '"1,200.50"')],
])('%s yields the same items', async (name, content) => {
  expect(await readContent(content, Payment, {}, name)).toEqual(payments);
});

test.each([
  [
    'items.csv',
    'Supplier,Net\na,1',
    'line 1: no column matches "invoiceId", "amount". The header has "Supplier", "Net"',
  ],
  ['items.csv', 'supplier,invoice id,amount,AMOUNT\na,1,2,3', 'columns 3 and 4 both match the field "amount"'],
  ['items.csv', `Title\n${header}"a\nb",1,2\n\nc,2,x`, 'line 6, column "Amount": "x" is not a number'],
  ['items.csv', `${csv}a,1,1,200.50`, 'line 4: 4 cells, but the header has 3'],
  ['items.csv', `${csv}a,1`, 'line 4: 2 cells, but the header has 3'],
  ['items.csv', `${csv}"a,1,2\nb,2,3\n`, 'line 4, column 1: a quote (") opens a cell'],
  ['items.csv', `${csv}"a,1,2\nb"c,2,3\n`, 'line 4, column 1: a quote (") opens a cell'],
  ['items.csv', csv + csv, 'line 4: this row repeats the header'],
  ['items.csv', `${csv}Total,,5`, 'line 4: this looks like a totals row'],
  ['items.csv', `${csv}Subtotal,,1197.5\na,1,2`, 'line 4: this looks like a totals row'],
  ['items.csv', `${csv}Total (2 rows),,1197.5`, 'line 4: this looks like a totals row'],
  ['items.csv', `${csv},,1197.5`, 'line 4: this looks like a totals row'],
  ['items.csv', header, 'has no items'],
  ['items.csv', '', 'is empty'],
  ['items.xlsx', csv, 'Save it in one of these formats: .csv'],
  ['items.json', '{"items": []}', 'must hold one array'],
  ['items.json', '{}\n{}', 'name it .jsonl'],
  ['items.json', '[\n  {"amount": 9007199254740993}]', 'line 2, column 14: "9007199254740993" would lose digits'],
  ['items.json', '[{"amount": 1, "amount": 2}]', 'the key "amount" appears twice'],
  ['items.json', '[{"amount": 1, "Amount": 2}]', 'two keys match the field amount'],
  ['items.json', '[\n\n{"supplier": "a", "invoiceId": "1"}]', 'line 3, column "amount": Invalid input'],
  ['items.json', '['.repeat(100_000), 'nested more than 100 deep'],
  ['items.jsonl', `${JSON.stringify(payments[0])}\n{"a": }`, 'line 2, column 7: not valid JSON'],
  ['items.jsonl', JSON.stringify(payments, null, 2), 'name it .json'],
])('a bad %s is rejected with the cause (%#)', async (name, content, message) => {
  const error = await readContent(content, Payment, {}, name).catch((error) => error);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(message);
});

test('an error shows the first problems in the order of the file, and counts the rest', async () => {
  const error = await readContent(`${header}a,1,x\na\n${'a,1,x\n'.repeat(23)}`, Payment).catch((error) => error);
  expect(error.message).toMatch(/25 problems:\n {2}line 2, .*\n {2}line 3: .*\n(.*\n){8} {2}and 15 more$/);
});

test('a supplier named Total is an item', async () => {
  const items = await readContent(`${header}a,1,2\nTotal,2,2\nb,3,4`, Payment);
  expect(items.map(({ supplier }) => supplier)).toEqual(['a', 'Total', 'b']);
});

test('an optional field needs no column', async () => {
  expect(await readContent(csv, Payment.extend({ note: z.string().optional() }))).toEqual(payments);
});

test('a union of objects takes the columns of all its members', async () => {
  const schema = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('pay'), amount: z.number() }),
    z.object({ kind: z.literal('hold'), until: z.iso.date() }),
  ]);
  expect(await readContent('Kind,Amount,Until\nPay,5,\nHOLD,,31/1/2024', schema)).toEqual([
    { kind: 'pay', amount: 5 },
    { kind: 'hold', until: '2024-01-31' },
  ]);
});

test('without a schema, cells stay text under their own headings', async () => {
  expect(await readContent('Id,Net Amount,\n007,1.5,')).toEqual([{ Id: '007', 'Net Amount': '1.5' }]);
  expect(await readContent('["a", [1]]', undefined, {}, 'items.json')).toEqual(['a', [1]]);
  await expect(readContent(`Title,,\n${csv}`)).rejects.toThrow('Remove the title');
});

test('a named encoding is used, and bytes that are invalid in it are rejected', async () => {
  const bytes = iconv.encode('city\nŁódź', 'windows-1250');
  expect(await readContent(bytes, undefined, { encoding: 'windows-1250' })).toEqual([{ city: 'Łódź' }]);
  await expect(readContent(bytes, undefined, { encoding: 'utf-8' })).rejects.toThrow('cannot be read as utf-8');
});

test.each([
  ['windows-1251', 'Северный завод'],
  ['cp932', '株式会社トヨタ'],
  ['cp949', '삼성전자'],
  ['gb18030', '北京有限公司'],
])('a file in %s is rejected until its encoding is named', async (encoding, name) => {
  const bytes = iconv.encode(`name\n${name}\n`, encoding);
  await expect(readContent(bytes)).rejects.toThrow(`--encoding ${encoding}`);
  expect(await readContent(bytes, undefined, { encoding })).toEqual([{ name }]);
});

test('text in any Unicode encoding is read unchanged', async () => {
  const names = fc.string({ unit: fc.constantFrom(...'abc 12é£€ŁЖ北😀') }).map((name) => `x${name}x`);
  const encodings = fc.constantFrom(['utf-8', false], ['utf-8', true], ['utf-16le', true], ['utf-16be', true]);
  const property = fc.asyncProperty(names, encodings, async (name, [encoding, addBOM]) => {
    expect(await readContent(iconv.encode(`name\n${name}`, encoding, { addBOM }))).toEqual([{ name }]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a file that is missing or over a limit is rejected', async () => {
  const file = join(createTempFolder(), 'items.csv');
  await expect(readItems(file)).rejects.toThrow('Cannot read the item file');
  writeFileSync(file, '');
  truncateSync(file, 250_000_001);
  await expect(readItems(file)).rejects.toThrow('is over 250 MB');
  await expect(readContent(`id\n${'1\n'.repeat(1_000_001)}`)).rejects.toThrow('more than 1,000,000 items');
});
