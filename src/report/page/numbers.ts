import { formatNumber } from '../../base/wording.js';
import { label } from './format.js';

/** Whole numbers under these names are amounts. Under any other they may be ids or years, and get no commas. */
const AMOUNT =
  /amount|total|sum|count\b|balance|cost|price|value|spen[dt]|paid|budget|checked|gbp|usd|eur|rows|payments/i;
const IDENTIFIER = /\b(id|no|number|ref|reference|code|year|account)s?$/i;
const DECIMAL = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?$/;

/** How to write the values of one column alike, if they are numbers or money kept as text. Nothing is ever rounded. */
export function numberFormat(name: string, values: unknown[]): ((value: unknown) => string) | undefined {
  const areNumbers = values.every((value) => typeof value === 'number');
  if (!areNumbers && !values.every((value) => typeof value === 'string' && DECIMAL.test(value))) return undefined;
  const fractional = values.some((value) => String(value).includes('.'));
  const [isAmount, isIdentifier] = [AMOUNT, IDENTIFIER].map((pattern) => pattern.test(label(name)));
  if (isIdentifier || !(areNumbers ? isAmount || fractional : isAmount && fractional)) {
    return areNumbers ? String : undefined;
  }
  return (value) => {
    const [, sign, whole, fraction = ''] = DECIMAL.exec(String(value)) ?? [];
    if (!whole) return String(value);
    return `${sign}${formatNumber(BigInt(whole))}${fractional ? `.${fraction.padEnd(2, '0')}` : ''}`;
  };
}
