import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { readColumn } from './item-files.js';

const number = z.number();
const date = z.iso.date();
const datetime = z.iso.datetime();

test.each([
  [['007', ' a b '], z.string(), ['007', 'a b']],
  [
    ['1,234.50', '£1,000', '(5.25)', '5-', '−3', '-£2', '£-2', '.5', '1e3'],
    number,
    [1234.5, 1000, -5.25, -5, -3, -2, -2, 0.5, 1000],
  ],
  [['1.234', '12,5 €', '1 234,5', '1.234.567'], number, [1234, 12.5, 1234.5, 1234567]],
  [['1.234', '0.125', "1'234.5", '1,23,456', 'USD 5'], number, [1.234, 0.125, 1234.5, 123456, 5]],
  [['12', '3.0'], z.int(), [12, 3]],
  [['12,345,678,901,234,567,890'], z.coerce.bigint(), ['12345678901234567890']],
  [['TRUE', 'no', '0'], z.coerce.boolean(), [true, false, false]],
  [['OPEN', 'In Progress', 'a-'], z.enum(['open', 'in_progress', 'A+', 'A-']), ['open', 'in_progress', 'A-']],
  [['2'], z.literal([1, 2]), [2]],
  [['5', 'ALL'], z.union([number, z.literal('all')]), [5, 'all']],
  [['1/2/2024', '31/01/24'], date, ['2024-02-01', '2024-01-31']],
  [['1/2/2024', '1/31/2024'], date, ['2024-01-02', '2024-01-31']],
  [
    ['3/3/2024', '3 MAR 2024', 'March 3, 2024', '03-Mar-24', '2024/03/03', '2024-03-03 00:00:00'],
    date,
    Array(6).fill('2024-03-03'),
  ],
  [['2024-01-31'], z.string().date(), ['2024-01-31']],
  [
    ['31/01/2024 2:05 PM', '2024-01-31T00:30:00.123456+01:00'],
    datetime,
    ['2024-01-31T14:05:00Z', '2024-01-30T23:30:00.123456Z'],
  ],
  [['2024-01-31 10:00-0530'], z.iso.datetime({ offset: true }), ['2024-01-31T10:00:00-05:30']],
  [['2024-01-31 10:00'], z.iso.datetime({ local: true }), ['2024-01-31T10:00:00']],
  [['2024-01-31 10:00'], z.iso.datetime({ precision: 3 }), ['2024-01-31T10:00:00.000Z']],
  [['31.01.2024', '01.02.2024'], z.coerce.date(), ['2024-01-31T00:00:00Z', '2024-02-01T00:00:00Z']],
  [['', '1'], number.optional(), [undefined, 1]],
  [['', '1'], number.default(7), [undefined, 1]],
  [['', '1'], number.nullable(), [null, 1]],
  [['2'], number.transform((value) => value * 2), [2]],
  [['["a", "b"]'], z.array(z.string()), [['a', 'b']]],
])('the cells %j are converted to the field type', async (cells, type, values) => {
  expect(await readColumn(cells, type)).toEqual(values);
});

test.each([
  [['01/02/2024'], date, '"01/02/2024" could be 2024-02-01 or 2024-01-02. Choose one with --date-order dmy'],
  [['01/02/2024'], z.coerce.date(), '--date-order'],
  [['01/02/2024', '13/01/2024', '01/13/2024'], date, 'the column mixes both formats'],
  [['30/02/2024'], date, 'is not a date'],
  [['15-08-03'], date, 'is not a date'],
  [['31/01/202'], date, 'is not a date'],
  [['45322'], date, 'serial number'],
  [['2024-01-31 10:00'], date, 'a time of day, which a date would lose'],
  [['2024-01-31 25:00'], datetime, 'no valid time'],
  [['2024-01-31'], z.date(), 'needs z.coerce.date()'],
  [['1,234'], number, '"1,234" could be 1234 or 1.234. Choose one with --decimal'],
  [['9007199254740993'], number, 'would lose digits'],
  [['1e999'], number, 'would lose digits'],
  [['1.23457E+11'], z.string(), 'a spreadsheet cut short'],
  [['1.23457E+11'], z.int(), 'a spreadsheet cut short'],
  [['£5', '$5'], number, 'the column began in £'],
  [['5%'], number, 'percentage'],
  [['1,2,3'], number, 'is not a number'],
  [['-(5)'], number, 'is not a number'],
  [['50¢'], number, 'is not a number'],
  [['5 CR'], number, 'is not a number'],
  [[''], z.coerce.number(), 'the cell is empty'],
  [['1.5'], z.int(), 'expected int'],
  [['maybe'], z.boolean(), 'is not true or false'],
  [['shut'], z.enum(['open', 'paid']), '"open"|"paid" (got "shut")'],
  [['a, b'], z.array(z.string()), 'written as JSON'],
])('the cells %j are rejected with the reason', async (cells, type, message) => {
  await expect(readColumn(cells, type)).rejects.toThrow(message);
});

test('a flag decides an ambiguous date or number', async () => {
  expect(await readColumn(['01/02/2024'], date, { dateOrder: 'mdy' })).toEqual(['2024-01-02']);
  expect(await readColumn(['1,234'], number, { decimal: ',' })).toEqual([1.234]);
});

test('a cell that contradicts the flag is rejected', async () => {
  await expect(readColumn(['31/01/2024'], date, { dateOrder: 'mdy' })).rejects.toThrow('not match --date-order mdy');
  await expect(readColumn(['1.5'], number, { decimal: ',' })).rejects.toThrow('not match --decimal ,');
});

test('amounts in any locale are parsed correctly or rejected, never misread', async () => {
  const amounts = fc.array(
    fc.integer().map((thousandths) => thousandths / 1000),
    { minLength: 1, maxLength: 3 },
  );
  const locales = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'sv-SE');
  const property = fc.asyncProperty(amounts, locales, async (values, locale) => {
    const cells = values.map((value) => value.toLocaleString(locale));
    await readColumn(cells, number).then(
      (parsed) => expect(parsed).toEqual(values),
      (error) => expect(error.message).toContain('Choose one with --decimal'),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
