import { isRecord } from '../base/json.js';
import type { InputShape } from './fields.js';
import type { ParsedFile, RawItem } from './parsed-file.js';
import { checkItemCount, type ProblemList, quote } from './problems.js';
import { InvalidJson, parseStrictJson } from './strict-json.js';

export function parseJsonArray(text: string, shape: InputShape, problems: ProblemList): ParsedFile {
  const lines: number[] = [];
  const values = parseStrictJson(text, (line) => checkItemCount(problems.file, lines.push(line)));
  if (values instanceof InvalidJson) {
    const { reason, line, column } = values;
    const hint = reason.includes('end of file expected') ? '. If the file has one item per line, name it .jsonl' : '';
    return problems.addAndThrow(line, reason + hint, String(column));
  }
  if (!Array.isArray(values)) return problems.addAndThrow(1, 'a .json file must hold one array of items: [{…}, {…}]');
  const items = lines.map((line, index) => ({ line, value: values[index] }));
  return matchKeysToFields(items, shape, problems);
}

export function parseJsonLines(text: string, shape: InputShape, problems: ProblemList): ParsedFile {
  const items: RawItem[] = [];
  let line = 0;
  let itemCount = 0;
  for (const [content] of text.matchAll(/[^\n]*\n|[^\n]+/g)) {
    line++;
    if (!content.trim()) continue;
    checkItemCount(problems.file, ++itemCount);
    const value = parseStrictJson(content.trimEnd());
    if (!(value instanceof InvalidJson)) items.push({ line, value });
    else if (itemCount === 1 && text.trimStart().startsWith('[')) {
      problems.addAndThrow(line, `${value.reason}. If the file holds one array, name it .json`, String(value.column));
    } else problems.add(line, value.reason, String(value.column));
  }
  return matchKeysToFields(items, shape, problems);
}

/** Renames each item's keys to the schema's field names, and drops the keys that the schema would not keep. */
function matchKeysToFields(items: RawItem[], shape: InputShape, problems: ProblemList): ParsedFile {
  const keysByField = new Map<string, string>();
  for (const item of items) {
    if (!isRecord(item.value)) continue;
    const renamed: Record<string, unknown> = {};
    for (const [key, value] of Object.entries(item.value)) {
      const field = shape.findField(key);
      if (!field && !shape.keepsUnknownKeys) continue;
      const name = field?.name ?? key;
      if (Object.hasOwn(renamed, name))
        problems.add(item.line, `two keys match the field ${name}. Keep one`, quote(key));
      if (field) keysByField.set(name, key);
      renamed[name] = value;
    }
    item.value = renamed;
  }
  return { items, isTable: false, headings: keysByField };
}
