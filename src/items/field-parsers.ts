import { z } from 'zod';
import { createDateParser } from './dates.js';
import { classifyType, createLenientLookup, type Field } from './fields.js';
import { createNumberParser, rejectTruncatedNumber, toExactNumber } from './numbers.js';
import type { ItemOptions } from './options.js';
import { InvalidValue, quote } from './problems.js';
import { InvalidJson, parseStrictJson } from './strict-json.js';

/** Converts the text of a cell to the field's value, or returns an `InvalidValue`. */
type FieldParser = (text: string) => unknown;

const BOOLEANS = new Map([
  ...['true', 'yes', 'y', 't', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'n', 'f', '0'].map((word) => [word, false] as const),
]);

/** `column` holds the text of all the field's cells, from which the format of dates and numbers is inferred. */
export function createFieldParser(field: Field, column: string[], options: ItemOptions): FieldParser {
  switch (field.kind) {
    case 'text':
      return (text) => rejectTruncatedNumber(text) ?? text;
    case 'number':
    case 'integer':
    case 'bigint': {
      const parseNumber = createNumberParser(column, options.decimal);
      return (text) => {
        const digits = (field.kind !== 'number' && rejectTruncatedNumber(text)) || parseNumber(text);
        return digits instanceof InvalidValue || field.kind === 'bigint' ? digits : toExactNumber(digits);
      };
    }
    case 'boolean':
      return (text) =>
        BOOLEANS.get(text.toLowerCase()) ?? new InvalidValue(`${quote(text)} is not true or false, yes or no, 1 or 0`);
    case 'choice': {
      const choices = [...new Set(field.types.flatMap(({ _zod }) => [...(_zod.values ?? [])]))];
      const findChoice = createLenientLookup(choices, String, normalizeChoice);
      // An unknown choice is left for the schema to reject, because the schema's message lists the valid ones.
      return (text) => findChoice(text) ?? text;
    }
    case 'date':
    case 'datetime':
      return createDateParser(field, column, options.dateOrder);
    case 'json':
      return parseJsonCell;
    case 'union':
      return createUnionParser(field, column, options);
  }
}

/** Ignores only case and the separators between words, so that "A+" does not match "A-". */
function normalizeChoice(choice: string): string {
  return choice.toLowerCase().replace(/(?<=\p{L})[ _-](?=\p{L})/gu, '');
}

/** The first member of the union that accepts the cell decides its value. */
function createUnionParser(field: Field, column: string[], options: ItemOptions): FieldParser {
  const members = field.types.map((type) => ({
    type,
    parse: createFieldParser({ ...field, kind: classifyType(type), types: [type] }, column, options),
  }));
  return (text) => {
    let firstInvalid: InvalidValue | undefined;
    for (const { type, parse } of members) {
      const value = parse(text);
      if (value instanceof InvalidValue) firstInvalid ??= value;
      else if (z.safeParse(type, value).success) return value;
    }
    return firstInvalid ?? text;
  };
}

function parseJsonCell(text: string): unknown {
  const value = parseStrictJson(text);
  if (!(value instanceof InvalidJson)) return value;
  return new InvalidValue(`${value.reason}. A list or an object is written as JSON, like ["a", "b"]`);
}
