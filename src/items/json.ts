import { printParseErrorCode, visit } from 'jsonc-parser';
import { exactNumber } from './numbers.js';
import { quote, Refusal } from './problems.js';

const MOST_DEPTH = 100;

export interface JsonListener {
  /** Lines and columns count from 1. Must throw. */
  fail(reason: string, line: number, column: number): never;
  /** Called as each element of the outermost array begins. */
  onElement?(line: number): void;
}

/** Unlike `JSON.parse`, gives positions, and refuses a number that would lose digits and a key that comes twice. */
export function parseJson(text: string, { fail, onElement }: JsonListener): unknown {
  const root: unknown[] = [];
  const open: (unknown[] | Record<string, unknown>)[] = [];
  let key = '';

  const add = (value: unknown, line: number) => {
    const parent = open.at(-1) ?? root;
    if (parent === root[0] && Array.isArray(parent)) onElement?.(line + 1);
    if (Array.isArray(parent)) parent.push(value);
    else parent[key] = value;
  };
  const begin = (container: (typeof open)[number], line: number, column: number) => {
    add(container, line);
    if (open.push(container) > MOST_DEPTH) fail(`nested more than ${MOST_DEPTH} deep`, line + 1, column + 1);
  };

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line, column) => begin({}, line, column),
      onArrayBegin: (_offset, _length, line, column) => begin([], line, column),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty(name, _offset, _length, line, column) {
        if (name === '__proto__') fail('"__proto__" cannot be a key', line + 1, column + 1);
        if (Object.hasOwn(open.at(-1) ?? root, name)) fail(`the key ${quote(name)} comes twice`, line + 1, column + 1);
        key = name;
      },
      onLiteralValue(literal: unknown, offset, length, line, column) {
        const value = typeof literal === 'number' ? exactNumber(text.slice(offset, offset + length)) : literal;
        if (value instanceof Refusal) fail(value.reason, line + 1, column + 1);
        add(value, line);
      },
      onError(code, offset, length, line, column) {
        const cause = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, ' $&')
          .toLowerCase();
        const place = length ? quote(text.slice(offset, offset + length)) : 'the end';
        fail(`not valid JSON (${cause} at ${place})`, line + 1, column + 1);
      },
    },
    { allowTrailingComma: true },
  );
  return root[0];
}
