// Reads Python without running it, and without a Python: a script is judged wherever a run is ordered.

import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import type { Literal } from '../definitions/pinning.js';

export interface Inspection {
  /** In source order. */
  literals: Literal[];
  /** The literals that no reviewer has marked as constants. */
  unmarked: Literal[];
  /** The names that are read. One that the script sets anew, at its top level, is not among them. */
  names: Set<string>;
  /** The calls of a named function whose result nothing takes. */
  discarded: { line: number; name: string }[];
}

export const CONSTANT_MARK = '# pinned: constant';

const DATE_CALL = /^(?:\w+\.)?date(?:time)?\(\s*(?:year=)?(\d{4}),\s*(?:month=)?(\d\d?),\s*(?:day=)?(\d\d?)\b[^()]*\)$/;

const HANDS_ON = /^ArgList$|^(Await|Parenthesized|Array|(Array)?Comprehension)Expression$/;

export function inspectScript(code: string): Inspection {
  const lineAt = lineFinder(code);
  const literals: (Literal & { lastLine: number })[] = [];
  const markedLines = new Set<number>();
  const names = new Set<string>();
  const overwritten = new Set<string>();
  const discarded: Inspection['discarded'] = [];

  parser.parse(code).iterate({
    enter({ node }) {
      const value = literalIn(node, code);
      if (value !== undefined && value !== '') {
        literals.push({ line: lineAt(node.from), lastLine: lineAt(node.to), value });
      }
      if (node.name === 'Comment' && textOf(node, code).includes(CONSTANT_MARK)) markedLines.add(lineAt(node.from));
      if (node.name === 'VariableName') {
        const name = textOf(node, code);
        if (node.nextSibling?.name !== 'AssignOp') names.add(name);
        else if (overwrites(node, name, code)) overwritten.add(name);
        if (node.nextSibling?.name === 'ArgList' && isDiscarded(node.parent, code)) {
          discarded.push({ line: lineAt(node.from), name });
        }
      }
      // Only a formatted string has more of interest inside it.
      return value === undefined || node.name === 'FormatString';
    },
  });

  for (const name of overwritten) names.delete(name);
  const listed = ({ line, value }: Literal) => ({ line, value });
  const unmarked = literals.filter(({ lastLine }) => !markedLines.has(lastLine));
  return { literals: literals.map(listed), unmarked: unmarked.map(listed), names, discarded };
}

export function textOf({ from, to }: SyntaxNode, code: string): string {
  return code.slice(from, to);
}

function literalIn(node: SyntaxNode, code: string): Literal['value'] | undefined {
  switch (node.name) {
    case 'String':
      // A docstring has no effect.
      return node.parent?.name === 'ExpressionStatement' ? undefined : unquoted(textOf(node, code));
    case 'FormatString': {
      const holes = node.getChildren('FormatReplacement');
      const starts = [node.from, ...holes.map(({ to }) => to)];
      const parts = starts.map((from, index) => code.slice(from, holes[index]?.from ?? node.to));
      return unquoted(parts.join('{}')).replace(/^(\{\})+$/, '');
    }
    case 'Number':
      return numberOf(textOf(node, code));
    case 'UnaryExpression':
      return node.lastChild?.name === 'Number' && code[node.from] === '-' ? numberOf(textOf(node, code)) : undefined;
    case 'CallExpression': {
      const [, year, month, day] = DATE_CALL.exec(textOf(node, code)) ?? [];
      return year && `${year}-${month?.padStart(2, '0')}-${day?.padStart(2, '0')}`;
    }
    default:
      return undefined;
  }
}

function unquoted(text: string): string {
  return /^[a-z]*("""|'''|"|')(.*)\1$/is.exec(text)?.[2] ?? text;
}

/** A number that JavaScript would round stays text. */
function numberOf(text: string): string | number {
  const digits = text.replace(/[_\s]/g, '');
  return Math.abs(Number(digits)) <= Number.MAX_SAFE_INTEGER ? Number(digits) : digits;
}

/** `as_of = parse(as_of)` still reads the global, and `as_of = '2026-03-01'` does not. */
function overwrites(target: SyntaxNode, name: string, code: string): boolean {
  const statement = target.parent;
  return statement?.parent?.name === 'Script' && !code.slice(target.to, statement.to).includes(name);
}

/** Whether a value goes nowhere: it is a statement of its own, alone or gathered with others. */
function isDiscarded(value: SyntaxNode | null, code: string): boolean {
  const taker = value?.parent;
  if (!taker) return false;
  if (taker.name === 'ExpressionStatement') return true;
  const callee = taker.name === 'CallExpression' && taker.firstChild;
  const handsOn = callee ? /\bgather$/.test(textOf(callee, code)) : HANDS_ON.test(taker.name);
  return handsOn && isDiscarded(taker, code);
}

/** For offsets that mostly rise, as they do in a walk of the tree. */
function lineFinder(code: string): (offset: number) => number {
  let [at, line] = [0, 1];
  return (offset) => {
    for (; at < offset; at++) if (code[at] === '\n') line++;
    for (; at > offset; at--) if (code[at - 1] === '\n') line--;
    return line;
  };
}
