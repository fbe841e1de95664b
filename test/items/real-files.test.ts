import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readItems } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';

const FOLDER = '../shared/data/uk-cabinet-office-2015';

const Payment = z.object({
  date: z.iso.date(),
  supplier: z.string(),
  transactionNumber: z.string(),
  amount: z.number(),
  description: z.string(),
  expenseType: z.string(),
});

test("a year of the Cabinet Office's published payments is read without any options", async ({ skip }) => {
  skip(!existsSync(FOLDER), `${FOLDER} is absent`);
  const names = readdirSync(FOLDER).sort();
  const months = await Promise.all(names.map((name) => readItems(join(FOLDER, name), Payment)));

  expect(months.map(({ length }) => length)).toEqual([219, 150, 296, 402, 122, 200, 135, 135, 128, 199, 130, 157]);
  expect(months.flat().reduce((pence, { amount }) => pence + Math.round(amount * 100), 0)).toBe(47_855_288_689);
  const monthsOfDates = months.map((payments) => [...new Set(payments.map(({ date }) => `${date.slice(0, 7)}.csv`))]);
  expect(monthsOfDates).toEqual(names.map((name) => [name]));
  expect(JSON.stringify(months[3])).toContain('‘Scotl');
  expect(JSON.stringify(months[5])).toContain('<£5k');
});
