// Stands for the shops' tills and the bank. Amounts are in pence.

import { draw } from '../random.js';

export const shops = ['Leeds', 'York'];

export function cashSalesOf(shop: string, day: string): number[] {
  return Array.from({ length: draw(80, 200, shop, day) }, (_, sale) => draw(99, 4999, shop, day, sale));
}

/** On about one day in three, less reaches the bank than the tills took. */
export function shortfallOf(shop: string, day: string): number {
  return draw(1, 3, shop, day, 'short') === 1 ? 500 * draw(1, 20, shop, day, 'by') : 0;
}

export function depositOf(shop: string, day: string): number {
  return cashSalesOf(shop, day).reduce((sum, amount) => sum + amount, 0) - shortfallOf(shop, day);
}
