import { extname } from 'node:path';
import type { z } from 'zod';
import { messageOf, UsageError } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { formatBytes } from '../base/sizes.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import { createFieldParser } from './field-parsers.js';
import { type Field, getInputShape } from './fields.js';
import type { ItemOptions } from './options.js';
import { parseJsonArray, parseJsonLines } from './parse-json-items.js';
import { parseTable } from './parse-table.js';
import type { ParsedFile, RawItem } from './parsed-file.js';
import { InvalidValue, ProblemList, quote } from './problems.js';
import { readText } from './read-text.js';

const PARSERS = new Map([
  ['.csv', parseTable],
  ['.tsv', parseTable],
  ['.txt', parseTable],
  ['.json', parseJsonArray],
  ['.jsonl', parseJsonLines],
  ['.ndjson', parseJsonLines],
]);

export async function loadItems(file: string, schema: z.ZodType | undefined, options: ItemOptions): Promise<unknown[]> {
  validateOption('--date-order', options.dateOrder, ['dmy', 'mdy']);
  validateOption('--decimal', options.decimal, ['.', ',']);
  const parseFile = PARSERS.get(extname(file).toLowerCase());
  const extensions = [...PARSERS.keys()].join(', ');
  if (!parseFile) throw new UsageError(`${file} is not an item file. Save it in one of these formats: ${extensions}.`);
  const text = await readText(file, options.encoding);
  if (!text.trim()) throw new UsageError(`${file} is empty.`);

  const problems = new ProblemList(file);
  const shape = getInputShape(schema);
  const parsed = parseFile(text, shape, problems);
  for (const field of shape.fields) convertField(field, parsed, options);
  for (const item of parsed.items) validateItem(item, schema, parsed, problems);
  problems.throwIfAny();
  if (parsed.items.length === 0) throw new UsageError(`${file} has no items.`);
  return parsed.items.map(({ value }) => value);
}

function validateOption(flag: string, value: string | undefined, choices: string[]): void {
  if (value === undefined || choices.includes(value)) return;
  throw new UsageError(`${flag} must be ${choices.map(quote).join(' or ')}, not ${quote(value)}.`);
}

/** Replaces the field's text in every item with the parsed value, or with an `InvalidValue`. */
function convertField(field: Field, { items, isTable }: ParsedFile, options: ItemOptions): void {
  const { name, kind } = field;
  if (!isTable && kind === 'text') return;
  const records = items
    .map(({ value }) => value)
    .filter(isRecord)
    .filter((item) => typeof item[name] === 'string');
  const column = records.map((item) => String(item[name]).trim());
  const parse = createFieldParser(field, column, options);
  const acceptsEmpty = kind === 'text' || field.types.some(({ _zod }) => _zod.values?.has(''));

  for (const [index, item] of records.entries()) {
    const text = column[index];
    if (text?.includes('\0')) item[name] = new InvalidValue(`${quote(text)} has a NUL character. Remove it`);
    else if (text) item[name] = parse(text);
    else if (field.optional) delete item[name];
    else if (field.nullable) item[name] = null;
    else if (!acceptsEmpty) item[name] = new InvalidValue('the cell is empty');
  }
}

function validateItem(item: RawItem, schema: z.ZodType | undefined, file: ParsedFile, problems: ProblemList): void {
  const { line, value } = item;
  const addProblem = ([field, ...path]: PropertyKey[], message: string) => {
    const column = field === undefined ? undefined : quote(file.headings.get(String(field)) ?? String(field));
    problems.add(line, path.length > 0 ? `at ${path.join('.')}: ${message}` : message, column);
  };

  const invalid = Object.entries(isRecord(value) ? value : {}).filter(([, cell]) => cell instanceof InvalidValue);
  for (const [field, cell] of invalid) if (cell instanceof InvalidValue) addProblem([field], cell.reason);
  if (invalid.length > 0) return;

  if (Buffer.byteLength(JSON.stringify(value)) > SIZE_LIMITS.jobInput) {
    addProblem([], `the item is over ${formatBytes(SIZE_LIMITS.jobInput)}. Let a tool fetch the data instead`);
  }
  try {
    for (const issue of schema?.safeParse(value, { reportInput: true }).error?.issues ?? []) {
      addProblem(issue.path, describeIssue(issue));
    }
  } catch (error) {
    addProblem([], `the input schema threw: ${messageOf(error)}`);
  }
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const { message, input } = issue;
  if (issue.code === 'invalid_type' && ['date', 'bigint'].includes(issue.expected) && input !== undefined) {
    return `${message}. An input is stored as JSON, so the field needs z.coerce.${issue.expected}()`;
  }
  if (typeof input === 'string') return `${message} (got ${quote(input)})`;
  return typeof input === 'number' ? `${message} (got ${input})` : message;
}
