import { z } from 'zod';
import { messageOf } from '../base/errors.js';
import { dateReader } from './dates.js';
import { type Field, kindOf } from './fields.js';
import { parseJson } from './json.js';
import { exactNumber, numberReader, refuseShortened } from './numbers.js';
import type { ItemOptions } from './options.js';
import { quote, Refusal } from './problems.js';

const BOOLEANS = new Map([
  ...['true', 'yes', 'y', 't', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'n', 'f', '0'].map((word) => [word, false] as const),
]);

/** Turns the text of a cell into its field's value, or a `Refusal`. `column` has the text of all the field's cells. */
export function cellReader(field: Field, column: string[], options: ItemOptions): (text: string) => unknown {
  switch (field.kind) {
    case 'text':
      return (text) => refuseShortened(text) ?? text;
    case 'number':
    case 'integer':
    case 'bigint': {
      const read = numberReader(column, options.decimal);
      return (text) => {
        const digits = (field.kind !== 'number' && refuseShortened(text)) || read(text);
        return digits instanceof Refusal || field.kind === 'bigint' ? digits : exactNumber(digits);
      };
    }
    case 'boolean':
      return (text) =>
        BOOLEANS.get(text.toLowerCase()) ?? new Refusal(`${quote(text)} is not true or false, yes or no, 1 or 0`);
    case 'choice':
      return choiceReader(field);
    case 'date':
    case 'datetime':
      return dateReader(field, column, options.dateOrder);
    case 'json':
      return readJson;
    case 'mixed':
      return mixedReader(field, column, options);
  }
}

/** What is not a choice is left for the schema to refuse, since it lists the right ones. */
function choiceReader({ types }: Field): (text: string) => unknown {
  const choices = [...new Set(types.flatMap(({ _zod }) => [...(_zod.values ?? [])]))];
  // Only case and the spacing between words may differ: "A+" is not "A-".
  const fold = (choice: unknown) =>
    String(choice)
      .toLowerCase()
      .replace(/(?<=\p{L})[ _-](?=\p{L})/gu, '');
  const exact = new Map(choices.map((choice) => [String(choice), choice]));
  const folded = new Map<string, unknown>();
  for (const choice of choices) folded.set(fold(choice), folded.has(fold(choice)) ? undefined : choice);
  return (text) => exact.get(text) ?? folded.get(fold(text)) ?? text;
}

/** A union: the first of its types that can read the cell has it. */
function mixedReader(field: Field, column: string[], options: ItemOptions): (text: string) => unknown {
  const readers = field.types.map((type) => ({
    type,
    read: cellReader({ ...field, kind: kindOf(type), types: [type] }, column, options),
  }));
  return (text) => {
    let refusal: Refusal | undefined;
    for (const { type, read } of readers) {
      const value = read(text);
      if (value instanceof Refusal) refusal ??= value;
      else if (z.safeParse(type, value).success) return value;
    }
    return refusal ?? text;
  };
}

function readJson(text: string): unknown {
  try {
    return parseJson(text, {
      fail(reason) {
        throw new Error(reason);
      },
    });
  } catch (error) {
    return new Refusal(`${messageOf(error)}. A list or an object is written as JSON, like ["a", "b"]`);
  }
}
