// Sample data in place of an HR system and an expenses system. Amounts are whole dollars.

import { seededInt } from '../random.js';

export const budgets = { junior: 5000, senior: 8000, lead: 12_000 };

const levels = ['junior', 'junior', 'senior', 'senior', 'lead'] as const;

export const employees = [0, 1, 2, 3]
  .flatMap(() => levels)
  .map((level, index) => ({ id: `E${String(index + 1).padStart(2, '0')}`, level }));

export function listExpenses(employee: string, quarter: string) {
  return Array.from({ length: seededInt(20, 50, employee, quarter) }, (_, line) => ({
    category: line % 3 === 0 ? ('equipment' as const) : ('travel' as const),
    amount: seededInt(20, 450, employee, quarter, line),
  }));
}
