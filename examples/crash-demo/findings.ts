import type { z } from 'zod';
import { escapeControls } from '../../dist/base/format.js';
import type { job } from '../payments-audit/durable-ptc.config.js';

type Audit = z.output<NonNullable<typeof job.output>>;

const formatCount = (value: number) => value.toLocaleString('en-US');
const formatMoney = (amount: string) => amount.replace(/\B(?=(\d{3})+\.)/g, ',');

function renderSection(title: string, findings: Audit['listedTwice']): string[] {
  const lines = findings.map(
    ({ date, supplier, amount, transactions }) =>
      `  ${date}  ${formatMoney(amount)}  ${supplier}  (${transactions.join(', ')})`,
  );
  return ['', `${title}: ${findings.length}`, ...lines];
}

export function renderFindings(audit: Audit): string {
  const lines = [
    `Payments          ${formatCount(audit.payments)} (by month: ${Object.values(audit.paymentsByMonth).join(', ')})`,
    `Total             ${formatMoney(audit.total)}`,
    `Suppliers         ${formatCount(audit.suppliers)}, in ${formatCount(audit.spellings)} spellings`,
    `Largest supplier  ${audit.largestSupplier.name}, ${formatMoney(audit.largestSupplier.total)}`,
    ...renderSection('Rows listed twice', audit.listedTwice),
    ...renderSection('Same supplier, day and amount under different transactions', audit.possiblyPaidTwice),
  ];
  return escapeControls(lines.join('\n'));
}
