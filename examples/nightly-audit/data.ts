// Sample data in place of the shops' sales records and the bank. Amounts are in pence.

import { seededInt } from '../random.js';

export const shops = ['Leeds', 'York'];

export function listCashSales(shop: string, day: string): number[] {
  return Array.from({ length: seededInt(80, 200, shop, day) }, (_, sale) => seededInt(99, 4999, shop, day, sale));
}

/** On about one day in three, a shop deposits less cash than it took in sales. */
export function calculateShortfall(shop: string, day: string): number {
  return seededInt(1, 3, shop, day, 'short') === 1 ? 500 * seededInt(1, 20, shop, day, 'by') : 0;
}

export function calculateDeposit(shop: string, day: string): number {
  return listCashSales(shop, day).reduce((sum, amount) => sum + amount, 0) - calculateShortfall(shop, day);
}
