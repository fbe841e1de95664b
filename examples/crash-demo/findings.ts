import type { z } from 'zod';
import { escapeControls } from '../../dist/base/wording.js';
import type { job } from '../payments-audit/durable-ptc.config.js';

type Audit = z.output<NonNullable<typeof job.output>>;

const count = (value: number) => value.toLocaleString('en-US');
const money = (amount: string) => amount.replace(/\B(?=(\d{3})+\.)/g, ',');

function section(title: string, findings: Audit['listedTwice']): string[] {
  const lines = findings.map(
    ({ date, supplier, amount, transactions }) =>
      `  ${date}  ${money(amount)}  ${supplier}  (${transactions.join(', ')})`,
  );
  return ['', `${title}: ${findings.length}`, ...lines];
}

export function renderFindings(audit: Audit): string {
  const lines = [
    `Payments          ${count(audit.payments)} (by month: ${Object.values(audit.paymentsByMonth).join(', ')})`,
    `Total             ${money(audit.total)}`,
    `Suppliers         ${count(audit.suppliers)}, in ${count(audit.spellings)} spellings`,
    `Largest supplier  ${audit.largestSupplier.name}, ${money(audit.largestSupplier.total)}`,
    ...section('Rows listed twice', audit.listedTwice),
    ...section('Same supplier, day and amount under different transactions', audit.possiblyPaidTwice),
  ];
  return escapeControls(lines.join('\n'));
}
