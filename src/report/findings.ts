// A job's output has whatever shape its schema gives it. Here it becomes single facts, and lists of rows.

import { digest, isRecord } from '../base/json.js';

export interface Fact {
  /** Its path in the output, such as `totals.checked`. */
  name: string;
  /** The path of the object that holds it. */
  group: string;
  value: unknown;
}

export interface Finding {
  /** The path of its list in the output. It is empty if the output is itself the list. */
  list: string;
  /** In a batch, the input of the item that found it. */
  item?: unknown;
  value: unknown;
}

export interface Findings {
  facts: Fact[];
  /** Every list, empty ones too. */
  lists: string[];
  rows: Finding[];
}

/** In a batch, the list that has each item's single facts as one row. */
export const BY_ITEM = '(by item)';

export function findingsOf(output: unknown): Findings {
  const findings: Findings = { facts: [], lists: [], rows: [] };
  const visit = (value: unknown, path: string, group = '') => {
    const rows = Array.isArray(value) ? value : rowsOfMap(value);
    if (rows) {
      findings.lists.push(path);
      for (const row of rows) findings.rows.push({ list: path, value: row });
    } else if (isRecord(value)) {
      for (const [key, inner] of Object.entries(value)) visit(inner, path ? `${path}.${key}` : key, path);
    } else findings.facts.push({ name: path, group, value });
  };
  if (output !== null) visit(output, '');
  return findings;
}

/** An object whose values all have the same plain fields, such as totals by department, reads best as a table. */
function rowsOfMap(value: unknown): unknown[] | undefined {
  if (!isRecord(value)) return undefined;
  const entries = Object.entries(value);
  const isRow = (row: unknown): row is object =>
    isRecord(row) && !('name' in row) && !Object.values(row).some((field) => field instanceof Object);
  const shapes = new Set(entries.map(([, row]) => isRow(row) && digest(Object.keys(row).sort())));
  if (entries.length < 2 || shapes.size > 1 || shapes.has(false)) return undefined;
  return entries.map(([name, row]) => ({ name, ...Object(row) }));
}

/** The lists of all the items, joined. An item with no output schema has Claude's words as its one fact. */
export function findingsOfItems(items: { input: unknown; output: unknown; text: string | null }[]): Findings {
  const lists = new Set<string>();
  const found: Finding[] = [];
  const summaries: Finding[] = [];
  for (const { input: item, output, text } of items) {
    const findings = findingsOf(output ?? text);
    for (const list of findings.lists) lists.add(list);
    for (const row of findings.rows) found.push({ ...row, item });
    const value = Object.fromEntries(findings.facts.map((fact) => [fact.name || 'answer', fact.value]));
    if (findings.facts.length > 0) summaries.push({ list: BY_ITEM, item, value });
  }
  if (summaries.length > 0) lists.add(BY_ITEM);
  return { facts: [], lists: [...lists], rows: found.concat(summaries) };
}
