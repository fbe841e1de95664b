// A year of sample payments, with three mistakes for the audit to find.

import { seededInt } from '../random.js';
import type { Payment } from './payments.js';

const twoDigits = (value: number) => String(value).padStart(2, '0');

const correctPayments = Array.from({ length: 2000 }, (_, n) => ({
  date: `2025-${twoDigits(seededInt(1, 12, 'month', n))}-${twoDigits(seededInt(1, 28, 'day', n))}`,
  supplier: `Supplier ${1 + (n % 600)}`,
  transactionNumber: String(100_000 + n),
  amount: seededInt(2_500_000, 40_000_000, 'amount', n) / 100,
}));

const listedTwice = { date: '2025-03-14', supplier: 'Supplier 42', transactionNumber: '200001', amount: 88_000 };
const paidTwice = { date: '2025-06-02', supplier: 'Supplier 7', transactionNumber: '200002', amount: 61_250.5 };
const paidUnderTwoNames = { date: '2025-10-20', supplier: 'Supplier 311', transactionNumber: '200004', amount: 27_900 };

export const samplePayments: Payment[] = [
  ...correctPayments,
  listedTwice,
  listedTwice,
  paidTwice,
  { ...paidTwice, transactionNumber: '200003' },
  paidUnderTwoNames,
  { ...paidUnderTwoNames, supplier: 'SUPPLIER  311', transactionNumber: '200005' },
];
