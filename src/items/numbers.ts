import { quote, Refusal } from './problems.js';
import { type Notation, settle } from './two-ways.js';

const CURRENCY = new RegExp(`[A-Z]{0,2}(?!¢)\\p{Sc}|${Intl.supportedValuesOf('currency').join('|')}`, 'u');
const CURRENCY_AT_AN_END = new RegExp(`^([-+(]?) ?(?:${CURRENCY.source}) ?| ?(?:${CURRENCY.source})([-)]?)$`, 'u');
const NEGATIVE = /^(?:- ?(.+)|(.+)-|\((.+)\))$/;
const WITH_POINT = spelling('.', ',');
const WITH_COMMA = spelling(',', '.');

/** Groups are of three digits, or of two and then three, as in India. */
function spelling(mark: string, separator: string): RegExp {
  const grouped = `[1-9]\\d{0,2}(?:[${separator} '’]\\d{3})+|[1-9]\\d?(?:[${separator}]\\d{2})+[${separator}]\\d{3}`;
  return new RegExp(`^\\+?(?=[${mark}]?\\d)(${grouped}|\\d*)(?:[${mark}](\\d*))?(e[-+]?\\d+)?$`, 'i');
}

/** Reads a number into JavaScript's own spelling, with all its digits. */
export const NUMBERS: Notation<'.' | ',', string> = {
  ways: ['.', ','],
  flag: '--decimal',
  read(text) {
    if (/^-?\d+$/.test(text)) return [text, text];
    if (/^-?\d+\.\d\d?$/.test(text)) return [text, undefined];
    const signed = text
      .replace(/[\uFF01-\uFF5E\u00A0\u2009\u202F]/g, (character) => character.normalize('NFKC'))
      .replace(/[−–]/, '-')
      .replace(CURRENCY_AT_AN_END, '$1$2');
    const negative = NEGATIVE.exec(signed)?.slice(1).join('');
    const read = (pattern: RegExp) => {
      const [match, whole = '', fraction, exponent = ''] = pattern.exec(negative ?? signed) ?? [];
      return match && `${negative ? '-' : ''}${whole.replace(/\D/g, '')}${fraction ? `.${fraction}` : ''}${exponent}`;
    };
    return [read(WITH_POINT), read(WITH_COMMA)];
  },
  explain: (text) =>
    text.endsWith('%')
      ? 'is a percentage, which has two meanings as a number. Write it without "%"'
      : 'is not a number',
};

export function numberReader(column: string[], decimal: '.' | ',' | undefined): (text: string) => string | Refusal {
  const read = settle(NUMBERS, column, decimal);
  let columnCurrency: string | undefined;
  return (text) => {
    const digits = read(text);
    if (digits instanceof Refusal || digits === text) return digits;
    const currency = CURRENCY.exec(text)?.[0];
    columnCurrency ??= currency;
    if (!currency || currency === columnCurrency) return digits;
    return new Refusal(
      `${quote(text)} is in ${currency}, but the column began in ${columnCurrency}. Give the currency a column of its own`,
    );
  };
}

/** The number that `digits` spell, unless a double would give other digits back. */
export function exactNumber(digits: string): number | Refusal {
  const value = Number(digits);
  // Adding zero turns -0, which JSON does not keep, into 0.
  if (Number.isFinite(value) && significant(digits) === significant(String(value))) return value + 0;
  return new Refusal(`${quote(digits)} would lose digits as a number. Round it, or make it text`);
}

function significant(digits: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(digits.replace(/e.*|\D/gi, ''))?.[0] ?? '';
}

/** A spreadsheet shows a number of twelve digits or more as 1.23457E+11, and saves what it shows. */
export function refuseShortened(text: string): Refusal | undefined {
  if (!/^\d[.,]\d{1,5}E\+(?:1[1-9]|[2-9]\d)$/.test(text)) return undefined;
  return new Refusal(`${quote(text)} is a long number that a spreadsheet cut short. Export the column again, as text`);
}
