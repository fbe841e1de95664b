import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readItems, UsageError } from 'durable-ptc';
import { z } from 'zod';

/** Headings are matched whatever their case and spacing. Other columns are ignored. */
export const Payment = z.object({
  date: z.iso.date(),
  supplier: z.string(),
  transactionNumber: z.string(),
  amount: z.number(),
  expenseType: z.string().optional(),
  expenseArea: z.string().optional(),
  description: z.string().optional(),
});

export type Payment = z.output<typeof Payment>;

/** Returns the rows of every CSV file in a folder. An invalid row throws an error that names its file and line. */
export async function readPayments(folder: string): Promise<Payment[]> {
  const names = await readdir(folder).catch(({ code }) => {
    throw new UsageError(`The folder ${folder} cannot be read (${code}). Give a folder of CSV files.`);
  });
  const files = names.filter((name) => /\.csv$/i.test(name)).sort();
  if (files.length === 0) throw new UsageError(`There are no CSV files in ${folder}.`);
  return (await Promise.all(files.map((name) => readItems(join(folder, name), Payment)))).flat();
}
