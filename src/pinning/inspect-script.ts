// Analyzes Python source without running it. Scripts are checked wherever runs are started, even without a Python.

import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import type { Literal } from '../definitions/pinning.js';

interface Inspection {
  /** All string and number literals, in source order. */
  literals: Literal[];
  /** The literals whose line does not end with `CONSTANT_MARKER`. */
  unmarkedLiterals: Literal[];
  /** The variables and functions that the script reads, except those that it overwrites at its top level. */
  namesRead: Set<string>;
  /** The calls of a named function whose result is not used. */
  discardedCalls: { line: number; name: string }[];
}

export const CONSTANT_MARKER = '# pinned: constant';

const DATE_CALL = /^(?:\w+\.)?date(?:time)?\(\s*(?:year=)?(\d{4}),\s*(?:month=)?(\d\d?),\s*(?:day=)?(\d\d?)\b[^()]*\)$/;
const PASS_THROUGH_NODE = /^ArgList$|^(Await|Parenthesized|Array|(Array)?Comprehension)Expression$/;

export function inspectScript(code: string): Inspection {
  const lineAt = createLineFinder(code);
  const literals: (Literal & { lastLine: number })[] = [];
  const markedLines = new Set<number>();
  const namesRead = new Set<string>();
  const overwritten = new Set<string>();
  const discardedCalls: Inspection['discardedCalls'] = [];

  parser.parse(code).iterate({
    enter({ node }) {
      const value = parseLiteral(node, code);
      if (value !== undefined && value !== '') {
        literals.push({ line: lineAt(node.from), lastLine: lineAt(node.to), value });
      }
      if (node.name === 'Comment' && textOf(node, code).includes(CONSTANT_MARKER)) markedLines.add(lineAt(node.from));
      if (node.name === 'VariableName') {
        const name = textOf(node, code);
        if (node.nextSibling?.name !== 'AssignOp') namesRead.add(name);
        else if (overwritesGlobal(node, name, code)) overwritten.add(name);
        if (node.nextSibling?.name === 'ArgList' && isDiscarded(node.parent, code)) {
          discardedCalls.push({ line: lineAt(node.from), name });
        }
      }
      // Returning false skips the node's children. Among literals, only an f-string can contain more code.
      return value === undefined || node.name === 'FormatString';
    },
  });

  for (const name of overwritten) namesRead.delete(name);
  const toLiteral = ({ line, value }: Literal) => ({ line, value });
  const unmarkedLiterals = literals.filter(({ lastLine }) => !markedLines.has(lastLine)).map(toLiteral);
  return { literals: literals.map(toLiteral), unmarkedLiterals, namesRead, discardedCalls };
}

/** Returns the top-level statements that end before `line`. A cell that raised on that line had completed these. */
export function getStatementsBefore(code: string, line: number): string {
  const offset = code.split('\n', line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  let end = 0;
  for (let node = parser.parse(code).topNode.firstChild; node && node.to <= offset; node = node.nextSibling) {
    if (node.name !== 'Comment') end = node.to;
  }
  return code.slice(0, end);
}

export function textOf({ from, to }: SyntaxNode, code: string): string {
  return code.slice(from, to);
}

function parseLiteral(node: SyntaxNode, code: string): Literal['value'] | undefined {
  switch (node.name) {
    case 'String':
      // A docstring is not listed, since it has no effect on what the script does.
      return node.parent?.name === 'ExpressionStatement' ? undefined : stripQuotes(textOf(node, code));
    case 'FormatString': {
      const placeholders = node.getChildren('FormatReplacement');
      const starts = [node.from, ...placeholders.map(({ to }) => to)];
      const parts = starts.map((from, index) => code.slice(from, placeholders[index]?.from ?? node.to));
      return stripQuotes(parts.join('{}')).replace(/^(\{\})+$/, '');
    }
    case 'Number':
      return parseNumber(textOf(node, code));
    case 'UnaryExpression':
      return node.lastChild?.name === 'Number' && code[node.from] === '-' ? parseNumber(textOf(node, code)) : undefined;
    case 'CallExpression': {
      const [, year, month, day] = DATE_CALL.exec(textOf(node, code)) ?? [];
      return year && `${year}-${month?.padStart(2, '0')}-${day?.padStart(2, '0')}`;
    }
    default:
      return undefined;
  }
}

function stripQuotes(text: string): string {
  return /^[a-z]*("""|'''|"|')(.*)\1$/is.exec(text)?.[2] ?? text;
}

/** Returns a string for a number that JavaScript would round. */
function parseNumber(text: string): string | number {
  const digits = text.replace(/[_\s]/g, '');
  return Math.abs(Number(digits)) <= Number.MAX_SAFE_INTEGER ? Number(digits) : digits;
}

/** `as_of = parse(as_of)` still reads the global, and `as_of = '2026-03-01'` does not. */
function overwritesGlobal(target: SyntaxNode, name: string, code: string): boolean {
  const statement = target.parent;
  return statement?.parent?.name === 'Script' && !code.slice(target.to, statement.to).includes(name);
}

/** Returns whether a value is unused: it is a statement by itself, or part of a list or `gather` call that is. */
function isDiscarded(value: SyntaxNode | null, code: string): boolean {
  const consumer = value?.parent;
  if (!consumer) return false;
  if (consumer.name === 'ExpressionStatement') return true;
  const callee = consumer.name === 'CallExpression' && consumer.firstChild;
  const passesThrough = callee ? /\bgather$/.test(textOf(callee, code)) : PASS_THROUGH_NODE.test(consumer.name);
  return passesThrough && isDiscarded(consumer, code);
}

/** Returns a function from offset to line number. It is fast when offsets mostly increase, as in a tree walk. */
function createLineFinder(code: string): (offset: number) => number {
  let [position, line] = [0, 1];
  return (offset) => {
    for (; position < offset; position++) if (code[position] === '\n') line++;
    for (; position > offset; position--) if (code[position - 1] === '\n') line--;
    return line;
  };
}
