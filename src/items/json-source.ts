import { isRecord } from '../base/json.js';
import { fieldFinder, type Shape } from './fields.js';
import { parseJson } from './json.js';
import { checkCount } from './limits.js';
import { type Problems, quote } from './problems.js';
import type { Entry, Source } from './source.js';

export function jsonSource(text: string, shape: Shape, problems: Problems): Source {
  const lines: number[] = [];
  const values = parseJson(text, {
    fail: (reason, line, column) => {
      const hint = reason.includes('end of file expected') ? '. If it has an item a line, name it .jsonl' : '';
      return problems.stop(line, reason + hint, String(column));
    },
    onElement: (line) => checkCount(problems.file, lines.push(line)),
  });
  if (!Array.isArray(values)) return problems.stop(1, 'a .json file must hold one array of items: [{…}, {…}]');
  return matchKeys(
    lines.map((line, index) => ({ line, value: values[index] })),
    shape,
    problems,
  );
}

export function jsonLinesSource(text: string, shape: Shape, problems: Problems): Source {
  const entries: Entry[] = [];
  let line = 0;
  let count = 0;
  const broken = Symbol('the line is not JSON');
  const fail = (reason: string, _line: number, column: number): never => {
    if (count === 1 && text.trimStart().startsWith('[')) {
      problems.stop(line, `${reason}. If it holds one array, name it .json`, String(column));
    }
    problems.add(line, reason, String(column));
    throw broken;
  };
  for (const [content] of text.matchAll(/[^\n]*\n|[^\n]+/g)) {
    line++;
    if (!content.trim()) continue;
    checkCount(problems.file, ++count);
    try {
      entries.push({ line, value: parseJson(content.trimEnd(), { fail }) });
    } catch (error) {
      if (error !== broken) throw error;
    }
  }
  return matchKeys(entries, shape, problems);
}

function matchKeys(entries: Entry[], { fields, open }: Shape, problems: Problems): Source {
  const find = fieldFinder(fields);
  const columns = new Map<string, string>();
  for (const entry of entries) {
    if (!isRecord(entry.value)) continue;
    const item: Record<string, unknown> = {};
    for (const [key, value] of Object.entries(entry.value)) {
      const field = find(key);
      if (!field && !open) continue;
      const name = field?.name ?? key;
      if (Object.hasOwn(item, name)) problems.add(entry.line, `two keys match the field ${name}. Keep one`, quote(key));
      if (field) columns.set(name, key);
      item[name] = value;
    }
    entry.value = item;
  }
  return { entries, tabular: false, columns };
}
