// Flattens a job's output, which can have any shape, into facts (single values) and lists of rows.

import { digest, isRecord } from '../base/json.js';

export interface Fact {
  /** The value's path in the output, such as `totals.checked`. */
  name: string;
  /** The path of the object that contains the value. */
  group: string;
  value: unknown;
}

export interface Finding {
  /** The path of the row's list in the output, or an empty string if the output is itself the list. */
  list: string;
  /** In a batch, the input of the item that produced the row. */
  item?: unknown;
  value: unknown;
}

export interface Findings {
  facts: Fact[];
  /** The paths of all lists, including the empty ones. */
  lists: string[];
  rows: Finding[];
}

/** The name of an extra list in a batch's findings, which has one row of facts for each item. */
export const BY_ITEM = '(by item)';

export function extractFindings(output: unknown): Findings {
  const findings: Findings = { facts: [], lists: [], rows: [] };
  const visit = (value: unknown, path: string, group = '') => {
    const rows = Array.isArray(value) ? value : convertMapToRows(value);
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

/** An object whose values all have the same scalar fields, such as totals by department, is shown as a table. */
function convertMapToRows(value: unknown): unknown[] | undefined {
  if (!isRecord(value)) return undefined;
  const entries = Object.entries(value);
  const isRow = (row: unknown): row is object =>
    isRecord(row) && !('name' in row) && !Object.values(row).some((field) => field instanceof Object);
  const shapes = new Set(entries.map(([, row]) => isRow(row) && digest(Object.keys(row).sort())));
  if (entries.length < 2 || shapes.size > 1 || shapes.has(false)) return undefined;
  return entries.map(([name, row]) => ({ name, ...Object(row) }));
}

/** Merges the lists of all the items. If an item has no output, Claude's final text is its only fact. */
export function extractBatchFindings(items: { input: unknown; output: unknown; text: string | null }[]): Findings {
  const lists = new Set<string>();
  const rows: Finding[] = [];
  const summaries: Finding[] = [];
  for (const { input: item, output, text } of items) {
    const findings = extractFindings(output ?? text);
    for (const list of findings.lists) lists.add(list);
    for (const row of findings.rows) rows.push({ ...row, item });
    const value = Object.fromEntries(findings.facts.map((fact) => [fact.name || 'answer', fact.value]));
    if (findings.facts.length > 0) summaries.push({ list: BY_ITEM, item, value });
  }
  if (summaries.length > 0) lists.add(BY_ITEM);
  return { facts: [], lists: [...lists], rows: rows.concat(summaries) };
}
