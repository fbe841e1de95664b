import { formatNumber } from '../../base/format.js';
import { toHeading } from './format.js';

/** Whole numbers under these names are amounts. Under other names they may be ids or years, and get no commas. */
const AMOUNT_NAME =
  /amount|total|sum|count\b|balance|cost|price|value|spen[dt]|paid|budget|checked|gbp|usd|eur|rows|payments/i;
const IDENTIFIER_NAME = /\b(id|no|number|ref|reference|code|year|account)s?$/i;
const DECIMAL = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?$/;

/** Returns a formatter, which never rounds, if a column holds numbers or amounts of money stored as text. */
export function createNumberFormatter(name: string, values: unknown[]) {
  const areNumbers = values.every((value) => typeof value === 'number');
  if (!areNumbers && !values.every((value) => typeof value === 'string' && DECIMAL.test(value))) return undefined;
  const hasFractions = values.some((value) => String(value).includes('.'));
  const [isAmount, isIdentifier] = [AMOUNT_NAME, IDENTIFIER_NAME].map((pattern) => pattern.test(toHeading(name)));
  const isQuantity = areNumbers ? isAmount || hasFractions : isAmount && hasFractions;
  if (isIdentifier || !isQuantity) return areNumbers ? String : undefined;
  return (value: unknown): string => {
    const [, sign, whole, fraction = ''] = DECIMAL.exec(String(value)) ?? [];
    if (!whole) return String(value);
    return `${sign}${formatNumber(BigInt(whole))}${hasFractions ? `.${fraction.padEnd(2, '0')}` : ''}`;
  };
}
