// Sample data in place of a purchasing system and a bank. Amounts are whole dollars.

import { seededInt } from '../random.js';

export const orders = new Map(Array.from({ length: 5 }, (_, n) => [`PO-${n + 1}`, seededInt(200, 9000, 'order', n)]));

/** Two of the invoices are for more than the amount ordered. */
export const invoices = [...orders].map(([order, amount], n) => ({
  invoice: `INV-${n + 1}`,
  order,
  amount: n % 2 === 1 ? amount + 150 : amount,
}));

export const transfers: { invoice: string; amount: number }[] = [];
