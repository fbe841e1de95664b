import { extname } from 'node:path';
import type { z } from 'zod';
import { messageOf, UsageError } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { formatBytes } from '../base/sizes.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import { cellReader } from './cells.js';
import { type Field, shapeOf } from './fields.js';
import { jsonLinesSource, jsonSource } from './json-source.js';
import type { ItemOptions } from './options.js';
import { Problems, quote, Refusal } from './problems.js';
import type { Entry, Source } from './source.js';
import { tableSource } from './table-source.js';
import { readText } from './text.js';

const FORMATS = new Map([
  ['.csv', tableSource],
  ['.tsv', tableSource],
  ['.txt', tableSource],
  ['.json', jsonSource],
  ['.jsonl', jsonLinesSource],
  ['.ndjson', jsonLinesSource],
]);

export async function loadItems(file: string, schema: z.ZodType | undefined, options: ItemOptions): Promise<unknown[]> {
  checkChoice('--date-order', options.dateOrder, ['dmy', 'mdy']);
  checkChoice('--decimal', options.decimal, ['.', ',']);
  const read = FORMATS.get(extname(file).toLowerCase());
  if (!read) {
    throw new UsageError(
      `${file} is not an item file. Save it in one of these forms: ${[...FORMATS.keys()].join(', ')}.`,
    );
  }
  const text = await readText(file, options.encoding);
  if (!text.trim()) throw new UsageError(`${file} is empty.`);

  const problems = new Problems(file);
  const shape = shapeOf(schema);
  const source = read(text, shape, problems);
  for (const field of shape.fields) convert(field, source, options);
  for (const entry of source.entries) check(entry, schema, source, problems);
  problems.throwIfAny();
  if (source.entries.length === 0) throw new UsageError(`${file} has no items.`);
  return source.entries.map(({ value }) => value);
}

function checkChoice(flag: string, given: string | undefined, choices: string[]): void {
  if (given === undefined || choices.includes(given)) return;
  throw new UsageError(`${flag} must be ${choices.map(quote).join(' or ')}, not ${quote(given)}.`);
}

/** Replaces the field's text in every item with its value, or with a `Refusal`. */
function convert(field: Field, { entries, tabular }: Source, options: ItemOptions): void {
  const { name, kind } = field;
  if (!tabular && kind === 'text') return;
  const items = entries
    .map(({ value }) => value)
    .filter(isRecord)
    .filter((item) => typeof item[name] === 'string');
  const column = items.map((item) => String(item[name]).trim());
  const read = cellReader(field, column, options);
  const acceptsEmpty = kind === 'text' || field.types.some(({ _zod }) => _zod.values?.has(''));

  for (const [index, item] of items.entries()) {
    const text = column[index];
    if (text?.includes('\0')) item[name] = new Refusal(`${quote(text)} has a NUL character. Remove it`);
    else if (text) item[name] = read(text);
    else if (field.optional) delete item[name];
    else if (field.nullable) item[name] = null;
    else if (!acceptsEmpty) item[name] = new Refusal('the cell is empty');
  }
}

function check({ line, value }: Entry, schema: z.ZodType | undefined, { columns }: Source, problems: Problems): void {
  const report = ([field, ...path]: PropertyKey[], message: string) => {
    const column = field === undefined ? undefined : quote(columns.get(String(field)) ?? String(field));
    problems.add(line, path.length > 0 ? `at ${path.join('.')}: ${message}` : message, column);
  };

  const refused = Object.entries(isRecord(value) ? value : {}).filter(([, cell]) => cell instanceof Refusal);
  for (const [field, cell] of refused) if (cell instanceof Refusal) report([field], cell.reason);
  if (refused.length > 0) return;

  if (Buffer.byteLength(JSON.stringify(value)) > SIZE_LIMITS.jobInput) {
    report([], `the item is over ${formatBytes(SIZE_LIMITS.jobInput)}. Let a tool fetch the data instead`);
  }
  try {
    for (const issue of schema?.safeParse(value, { reportInput: true }).error?.issues ?? []) {
      report(issue.path, describe(issue));
    }
  } catch (error) {
    report([], `the input schema threw: ${messageOf(error)}`);
  }
}

function describe(issue: z.core.$ZodIssue): string {
  const { message, input } = issue;
  if (issue.code === 'invalid_type' && ['date', 'bigint'].includes(issue.expected) && input !== undefined) {
    return `${message}. An input is kept as JSON, so the field needs z.coerce.${issue.expected}()`;
  }
  if (typeof input === 'string') return `${message} (got ${quote(input)})`;
  return typeof input === 'number' ? `${message} (got ${input})` : message;
}
