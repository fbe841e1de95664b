import { type AmbiguousFormat, createColumnParser } from './ambiguity.js';
import { InvalidValue, quote } from './problems.js';

const CURRENCY = new RegExp(`[A-Z]{0,2}(?!¢)\\p{Sc}|${Intl.supportedValuesOf('currency').join('|')}`, 'u');
const CURRENCY_PREFIX_OR_SUFFIX = new RegExp(
  `^([-+(]?) ?(?:${CURRENCY.source}) ?| ?(?:${CURRENCY.source})([-)]?)$`,
  'u',
);
const NEGATIVE = /^(?:- ?(.+)|(.+)-|\((.+)\))$/;
const DECIMAL_POINT = createNumberPattern('.', ',');
const DECIMAL_COMMA = createNumberPattern(',', '.');

/** Digits may be grouped in threes (1,234,567) or in the Indian style (12,34,567). */
function createNumberPattern(decimal: string, separator: string): RegExp {
  const grouped = `[1-9]\\d{0,2}(?:[${separator} '’]\\d{3})+|[1-9]\\d?(?:[${separator}]\\d{2})+[${separator}]\\d{3}`;
  return new RegExp(`^\\+?(?=[${decimal}]?\\d)(${grouped}|\\d*)(?:[${decimal}](\\d*))?(e[-+]?\\d+)?$`, 'i');
}

/** Converts a number such as "£1,234.50" to the string "1234.50". A string is returned so that no digit is lost. */
export const NUMBER_FORMAT: AmbiguousFormat<'.' | ','> = {
  conventions: ['.', ','],
  flag: '--decimal',
  parse(text) {
    if (/^-?\d+$/.test(text)) return [text, text];
    if (/^-?\d+\.\d\d?$/.test(text)) return [text, undefined];
    const cleaned = text
      .replace(/[\uFF01-\uFF5E\u00A0\u2009\u202F]/g, (character) => character.normalize('NFKC'))
      .replace(/[−–]/, '-')
      .replace(CURRENCY_PREFIX_OR_SUFFIX, '$1$2');
    const negative = NEGATIVE.exec(cleaned)?.slice(1).join('');
    const parseWith = (pattern: RegExp) => {
      const [match, whole = '', fraction, exponent = ''] = pattern.exec(negative ?? cleaned) ?? [];
      return match && `${negative ? '-' : ''}${whole.replace(/\D/g, '')}${fraction ? `.${fraction}` : ''}${exponent}`;
    };
    return [parseWith(DECIMAL_POINT), parseWith(DECIMAL_COMMA)];
  },
  explainInvalid: (text) =>
    text.endsWith('%') ? 'is a percentage, which is ambiguous as a number. Write it without "%"' : 'is not a number',
};

export function createNumberParser(column: string[], decimal: '.' | ',' | undefined) {
  const parse = createColumnParser(NUMBER_FORMAT, column, decimal);
  let columnCurrency: string | undefined;
  return (text: string): string | InvalidValue => {
    const digits = parse(text);
    if (digits instanceof InvalidValue || digits === text) return digits;
    const currency = CURRENCY.exec(text)?.[0];
    columnCurrency ??= currency;
    if (!currency || currency === columnCurrency) return digits;
    return new InvalidValue(
      `${quote(text)} is in ${currency}, but the column began in ${columnCurrency}. Give the currency a column of its own`,
    );
  };
}

/** Converts the text to a number, unless a double cannot hold all of its digits. */
export function toExactNumber(digits: string): number | InvalidValue {
  const value = Number(digits);
  // Adding zero turns -0, which JSON does not keep, into 0.
  if (Number.isFinite(value) && significantDigits(digits) === significantDigits(String(value))) return value + 0;
  return new InvalidValue(`${quote(digits)} would lose digits as a number. Round it, or make it text`);
}

function significantDigits(digits: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(digits.replace(/e.*|\D/gi, ''))?.[0] ?? '';
}

/** A spreadsheet displays a number of twelve digits or more as 1.23457E+11, and saves what it displays. */
export function rejectTruncatedNumber(text: string): InvalidValue | undefined {
  if (!/^\d[.,]\d{1,5}E\+(?:1[1-9]|[2-9]\d)$/.test(text)) return undefined;
  return new InvalidValue(
    `${quote(text)} is a long number that a spreadsheet cut short. Export the column again, as text`,
  );
}
